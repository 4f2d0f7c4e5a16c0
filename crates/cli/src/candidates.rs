//! The files that `kfpod check` looks at.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use kfpod_check::{PythonError, Trace};
use kfpod_pipeline::Pipeline;
use walkdir::WalkDir;

use crate::input::{self, Input};
use crate::messages::Stop;
use crate::pipeline_file::{self, PipelineFile};
use crate::python::PythonFile;

/// A file that may be a pipeline.
pub(crate) struct Candidate {
    pub(crate) path: PathBuf,
    source: Source,
}

pub(crate) enum Content {
    Pipelines(Vec<PipelineFile>),
    Exception(PythonError),
    Skipped,
}

enum Source {
    /// The user named it, and says that it is a pipeline.
    Named,
    /// The user named it among files of any kind.
    NamedAmongOthers,
    Folder,
    /// It is a folder that cannot be searched, for this reason.
    ClosedFolder(String),
}

impl Candidate {
    /// The named files and those in the named folders, in a stable order and each once.
    pub(crate) fn all(paths: &[PathBuf], only_pipelines: bool) -> Vec<Self> {
        let mut candidates = Vec::new();
        for path in paths {
            if path.is_dir() {
                candidates.extend(Self::in_folder(path));
            } else {
                let source = if only_pipelines { Source::NamedAmongOthers } else { Source::Named };
                candidates.push(Self { path: path.clone(), source });
            }
        }
        let mut seen = BTreeSet::new();
        candidates.retain(|Self { path, .. }| seen.insert(without_dot(path)));
        candidates
    }

    /// A file that the user names as a pipeline is checked, whatever the project excludes.
    pub(crate) fn may_be_excluded(&self) -> bool {
        !matches!(self.source, Source::Named)
    }

    fn in_folder(folder: &Path) -> impl Iterator<Item = Self> {
        walk(folder).filter_map(move |entry| match entry {
            Ok(entry) => (has_a_pipelines_extension(entry.path()) && !entry.path().is_dir())
                .then(|| Self { path: without_dot(entry.path()), source: Source::Folder }),
            Err(error) => {
                let cause = error.io_error().map_or_else(|| error.to_string(), ToString::to_string);
                let path = error.path().unwrap_or(folder).to_owned();
                Some(Self { path, source: Source::ClosedFolder(cause) })
            }
        })
    }

    /// Only a Python file that the user named is imported, since that runs its code.
    pub(crate) fn read(&self) -> Result<Content, Stop> {
        let is_named = matches!(self.source, Source::Named | Source::NamedAmongOthers);
        let Some(python) = PythonFile::named(&self.path).filter(|_| is_named) else {
            return Ok(self
                .read_compiled()?
                .map_or(Content::Skipped, |file| Content::Pipelines(vec![file])));
        };
        match python.trace()? {
            Trace::Pipelines(all) => all
                .into_iter()
                .map(|traced| PipelineFile::traced(&python, traced))
                .collect::<Result<_, _>>()
                .map(Content::Pipelines),
            Trace::Error(error) => Ok(Content::Exception(error)),
            _ if matches!(self.source, Source::NamedAmongOthers) && python.wanted.is_empty() => {
                Ok(Content::Skipped)
            }
            other => Err(pipeline_file::no_pipeline(&python, &other)),
        }
    }

    /// `None` for a file that is skipped, which is never one that looks like a pipeline.
    fn read_compiled(&self) -> Result<Option<PipelineFile>, Stop> {
        /// How much of a file that is past the limit tells what it is.
        const START: u64 = 1 << 20;
        let (path, may_be_skipped) = (&self.path, !matches!(self.source, Source::Named));
        match (&self.source, path.metadata()) {
            (Source::ClosedFolder(cause), _) => return Err(input::unusable_file(path, cause)),
            // Reading a pipe could take for ever.
            (Source::Folder, Ok(file)) if !file.is_file() => return Ok(None),
            (_, Ok(file))
                if may_be_skipped
                    && file.len() > Input::MAX_BYTES
                    && input::read_start(input::open(path)?, START)
                        .is_ok_and(|start| !Pipeline::is_pipeline(&start)) =>
            {
                return Ok(None);
            }
            _ => {}
        }
        let input = Input::read(path)?;
        let read = Pipeline::read(&input.bytes);
        if read.is_err() && may_be_skipped && !Pipeline::is_pipeline(&input.bytes) {
            return Ok(None);
        }
        PipelineFile::new(input, read).map(Some)
    }
}

/// All that is in a folder but for hidden entries, in a stable order.
pub(crate) fn walk(folder: &Path) -> impl Iterator<Item = walkdir::Result<walkdir::DirEntry>> {
    let is_shown = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_shown)
}

fn without_dot(path: &Path) -> PathBuf {
    path.strip_prefix(".").unwrap_or(path).to_owned()
}

fn has_a_pipelines_extension(path: &Path) -> bool {
    let extension = path
        .extension()
        .and_then(|extension| extension.to_str())
        .unwrap_or_default()
        .to_ascii_lowercase();
    ["yaml", "yml", "json", "zip", "gz", "tgz", "binpb", "pb"].contains(&extension.as_str())
}
