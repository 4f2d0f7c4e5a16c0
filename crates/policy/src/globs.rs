//! Lists of globs.

use kfpod_driver::validate::{self, Violation};
use kfpod_types::{Fault, FieldPath};
use wildmatch::WildMatch;

/// What a list is compared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Subject {
    ObjectName,
    /// The key or the value of a label, a taint or a resource.
    Key,
    Image,
    Path,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Globs {
    /// Each as it is written, and compiled.
    globs: Vec<(String, WildMatch)>,
    is_for_images: bool,
}

impl Globs {
    pub(crate) fn read(
        written: &[String],
        subject: Subject,
        at: &FieldPath,
        faults: &mut Vec<Fault>,
    ) -> Self {
        let mut globs = Vec::new();
        for (index, glob) in written.iter().enumerate() {
            if let Err(violation) = check(glob, subject) {
                faults.push(Fault::new(violation.to_string()).under(at.clone().index(index)));
            }
            let is_folder = subject == Subject::Path && glob.starts_with('/');
            globs.push((
                glob.clone(),
                WildMatch::new(&if is_folder { folder(glob) } else { glob.clone() }),
            ));
        }
        Self { globs, is_for_images: subject == Subject::Image }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.globs.is_empty()
    }

    pub(crate) fn written(&self) -> impl ExactSizeIterator<Item = &str> {
        self.globs.iter().map(|(written, _)| written.as_str())
    }

    /// The index of the first glob that matches. `python` and `python:latest` are one image, in a
    /// pod and in a glob.
    pub(crate) fn find(&self, text: &str) -> Option<usize> {
        let last_part = text.rsplit('/').next().unwrap_or_default();
        let other_spelling = match text.strip_suffix(":latest") {
            _ if !self.is_for_images || self.is_empty() => None,
            Some(bare) => Some(bare.to_owned()),
            None => (!last_part.contains([':', '@'])).then(|| format!("{text}:latest")),
        };
        self.globs.iter().position(|(_, glob)| {
            glob.matches(text) || other_spelling.as_ref().is_some_and(|other| glob.matches(other))
        })
    }
}

/// One spelling for `/data`, `/data/` and `//data/.`.
pub(crate) fn folder(path: &str) -> String {
    let folder = kfpod_driver::normalized_folder(path);
    if folder.is_empty() { "/".to_owned() } else { folder.into_owned() }
}

/// A glob that nothing can match, such as a regular expression, would switch its rule off unseen.
pub(crate) fn check(glob: &str, subject: Subject) -> Result<(), Violation> {
    let is_possible = |character: char| match subject {
        _ if "*?-.".contains(character) => true,
        Subject::ObjectName => character.is_ascii_lowercase() || character.is_ascii_digit(),
        Subject::Key => character.is_ascii_alphanumeric() || "_/".contains(character),
        Subject::Image => character.is_ascii_alphanumeric() || "_/:@+".contains(character),
        Subject::Path => true,
    };
    validate::require(!glob.is_empty(), glob, "matches nothing; `*` matches everything")?;
    validate::require(
        subject != Subject::Path || glob.starts_with(['/', '*']),
        glob,
        "matches no absolute path: start it with '/'",
    )?;
    let Some(character) = glob.chars().find(|&character| !is_possible(character)) else {
        return Ok(());
    };
    let complaint = format_args!(
        "matches nothing, since no such name holds {character:?}; a glob has only `*` and `?`, and each is an item of its own"
    );
    validate::require(false, glob, complaint)
}
