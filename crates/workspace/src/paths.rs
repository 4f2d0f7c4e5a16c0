//! The names of files, from one folder or another.

use std::env;
use std::path::{self, Path, PathBuf};

/// The checkout whose files a CI service shows.
pub struct Repository {
    root: PathBuf,
}

impl Repository {
    /// The project of a GitLab job, or the git checkout around the working folder, or the workspace of
    /// a GitHub job, or else the working folder.
    pub fn current() -> Self {
        let here = absolute(Path::new(""));
        let named =
            |variable| env::var_os(variable).and_then(|root| Path::new(&root).canonicalize().ok());
        let root = named("CI_PROJECT_DIR")
            .or_else(|| {
                here.ancestors().find(|folder| folder.join(".git").exists()).map(Path::to_owned)
            })
            .or_else(|| named("GITHUB_WORKSPACE"));
        Self { root: root.unwrap_or(here) }
    }

    /// A file's path from the root. `None` for what is no file of the checkout.
    pub fn path_of(&self, file: &str) -> Option<String> {
        let file = Some(absolute(Path::new(file))).filter(|file| file.exists())?;
        file.strip_prefix(&self.root).ok().map(with_slashes).filter(|path| !path.is_empty())
    }
}

/// A link to a file keeps its own name.
pub(crate) fn absolute(path: &Path) -> PathBuf {
    let path = Path::new(".").join(path);
    match (path.parent().and_then(|folder| folder.canonicalize().ok()), path.file_name()) {
        (Some(folder), Some(name)) if !path.is_dir() => folder.join(name),
        _ => path.canonicalize().unwrap_or(path),
    }
}

pub(crate) fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(path::MAIN_SEPARATOR, "/")
}
