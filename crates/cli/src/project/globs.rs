//! Globs for a project's files.

use serde::Deserialize;
use wildmatch::WildMatch;

/// `*` is any text and `?` any character. One that matches a folder matches all that is in it, and
/// one without a `/` matches a name at any depth.
#[derive(Default, Deserialize)]
#[serde(from = "Vec<String>")]
pub(super) struct FileGlobs(Vec<WildMatch>);

impl From<Vec<String>> for FileGlobs {
    fn from(written: Vec<String>) -> Self {
        let spellings = |glob: &String| {
            let glob = glob.replace('\\', "/");
            let at_any_depth =
                (!glob.trim_end_matches('/').contains('/')).then(|| format!("*/{glob}"));
            // `**/` also stands for no folder at all.
            let globs = [glob.replace("**/", ""), glob].into_iter().chain(at_any_depth);
            globs.map(|glob| WildMatch::new(glob.trim_start_matches("./").trim_matches('/')))
        };
        Self(written.iter().flat_map(spellings).collect())
    }
}

impl FileGlobs {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `file` is relative to the project's folder.
    pub(super) fn contains(&self, file: &str) -> bool {
        let mut paths = file.match_indices('/').map(|(end, _)| &file[..end]).chain([file]);
        paths.any(|path| self.0.iter().any(|glob| glob.matches(path)))
    }
}
