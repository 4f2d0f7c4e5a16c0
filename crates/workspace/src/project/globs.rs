//! Globs for a project's files.

use std::collections::BTreeSet;
use std::path::Path;

use globset::{Glob, GlobSet};
use serde::Deserialize;

use crate::paths::{absolute, with_slashes};

/// A glob that matches a folder matches all that is in it, and one without a `/` matches a name at
/// any depth.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(super) struct FileGlob {
    /// The pattern, and the name that has its brackets and braces as they are.
    spellings: Vec<Glob>,
    starts_above: bool,
}

impl TryFrom<String> for FileGlob {
    type Error = String;

    fn try_from(written: String) -> Result<Self, String> {
        let glob = written.replace('\\', "/");
        let at_any_depth = if glob.trim_end_matches('/').contains('/') { "" } else { "**/" };
        let glob = glob.trim_start_matches("./").trim_matches('/');
        if matches!(glob.trim(), "" | ".") {
            return Err(format!("the glob {written:?} names no file; write a name, or remove it"));
        }
        let mut spellings = vec![glob.to_owned(), only_wildcards(glob)];
        spellings.dedup();
        let spellings = spellings.iter().map(|glob| Glob::new(&format!("{at_any_depth}{glob}")));
        let spellings = spellings.collect::<Result<_, _>>();
        Ok(Self {
            spellings: spellings
                .map_err(|error| format!("{written:?} is no glob: {}", error.kind()))?,
            starts_above: glob.starts_with("../"),
        })
    }
}

/// Escapes all but `*` and `?`.
pub(super) fn only_wildcards(text: &str) -> String {
    globset::escape(text).replace("[*]", "*").replace("[?]", "?")
}

/// Many globs that are tried at once, each with the number of the entry that has it.
#[derive(Default)]
pub(super) struct NumberedGlobs {
    set: GlobSet,
    numbers: Vec<usize>,
}

impl NumberedGlobs {
    pub(super) fn new(globs: impl Iterator<Item = (usize, Glob)>) -> Result<Self, globset::Error> {
        let (numbers, globs): (_, Vec<Glob>) = globs.unzip();
        Ok(Self { set: GlobSet::new(globs)?, numbers })
    }

    /// Those that match the path, or what is above it.
    pub(super) fn matching(&self, path: &str) -> impl Iterator<Item = usize> {
        let paths = path.match_indices('/').map(|(end, _)| &path[..end]).chain([path]);
        let found = paths.filter(|path| !path.is_empty()).flat_map(|path| self.set.matches(path));
        found.map(|index| self.numbers[index])
    }
}

/// The file globs of several entries.
#[derive(Default)]
pub(super) struct FileGlobs {
    below: NumberedGlobs,
    above: NumberedGlobs,
}

impl FileGlobs {
    pub(super) fn new<'a>(
        entries: impl Iterator<Item = &'a [FileGlob]> + Clone,
    ) -> Result<Self, globset::Error> {
        let globs = entries
            .enumerate()
            .flat_map(|(number, globs)| globs.iter().map(move |glob| (number, glob)));
        let [below, above] = [false, true].map(|is_above| {
            let globs = globs.clone().filter(|(_, glob)| glob.starts_above == is_above);
            NumberedGlobs::new(globs.flat_map(|(number, glob)| {
                glob.spellings.iter().map(move |own| (number, own.clone()))
            }))
        });
        Ok(Self { below: below?, above: above? })
    }

    /// The entries that match `file`, whose globs start at `folder`. Both paths are in full.
    pub(super) fn matching(&self, folder: &Path, file: &Path) -> BTreeSet<usize> {
        if let Ok(inside) = file.strip_prefix(folder) {
            return self.below.matching(&with_slashes(inside)).collect();
        }
        // The folders above the working folder are no part of the project, whatever they are called.
        // With a `/` before it, a path matches only globs for any depth.
        let own =
            file.strip_prefix(absolute(Path::new(""))).ok().or(file.file_name().map(Path::new));
        let mut found = BTreeSet::new();
        own.inspect(|own| found.extend(self.below.matching(&format!("/{}", with_slashes(own)))));
        for (steps, above) in folder.ancestors().enumerate() {
            if let Ok(rest) = file.strip_prefix(above) {
                found.extend(self.above.matching(&("../".repeat(steps) + &with_slashes(rest))));
                break;
            }
        }
        found
    }
}
