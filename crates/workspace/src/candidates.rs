//! The files that `kfpod check` looks at.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use kfpod_check::{PythonError, Trace};
use kfpod_pipeline::Pipeline;
use kfpod_spec::{Listing, Spec};
use rayon::prelude::*;

use crate::input::{self, Input};
use crate::lists::{Catalog, List, Listed};
use crate::message::{Error, Listener};
use crate::pipeline_file::PipelineFile;
use crate::python::PythonFile;

/// A file that may be a pipeline.
pub(crate) struct Candidate {
    pub(crate) path: PathBuf,
    found: Found,
}

pub(crate) enum Content {
    Pipelines(Vec<PipelineFile>),
    Exception(PythonError),
    /// The versions and runs of a list, or why one cannot be checked.
    Items(Vec<Result<Listed, Error>>),
    /// What kubectl printed of pods.
    Pods(Box<Input>),
    Skipped,
}

/// A file before the others are known.
enum Read {
    Whole(Content),
    List(List),
}

enum Found {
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
                let found = if only_pipelines { Found::NamedAmongOthers } else { Found::Named };
                candidates.push(Self { path: path.clone(), found });
            }
        }
        let mut seen = BTreeSet::new();
        candidates.retain(|Self { path, .. }| seen.insert(without_dot(path)));
        candidates
    }

    /// A file that the user names as a pipeline is checked, whatever the project excludes.
    pub(crate) fn may_be_excluded(&self) -> bool {
        !matches!(self.found, Found::Named)
    }

    /// Leaves out hidden entries, and what `.gitignore` and `.ignore` name.
    fn in_folder(folder: &Path) -> impl Iterator<Item = Self> {
        let entries = WalkBuilder::new(folder).sort_by_file_name(Ord::cmp).build();
        entries.filter_map(move |entry| match entry {
            Ok(entry) => (has_a_pipelines_extension(entry.path()) && !entry.path().is_dir())
                .then(|| Self { path: without_dot(entry.path()), found: Found::Folder }),
            // Any other error is a line of an ignore file that is no glob, which git skips too.
            Err(error) => error.io_error().map(|cause| {
                let cause = std::error::Error::source(cause).unwrap_or(cause).to_string();
                let path = path_of(&error).unwrap_or(folder).to_owned();
                Self { path, found: Found::ClosedFolder(cause) }
            }),
        })
    }

    /// What `work` makes of each file, in their order and on all cores. Lists wait until every version
    /// is known, and no other pipeline is kept after its turn.
    pub(crate) fn visit<T: Send>(
        all: &[Self],
        listener: &dyn Listener,
        work: impl Fn(&Self, Content) -> Result<T, Error> + Sync,
    ) -> Vec<Result<T, Error>> {
        enum Turn<T> {
            Done(Result<T, Error>),
            Waiting(List),
        }
        let first = |candidate: &Self| match candidate.read(listener) {
            Ok(Read::List(list)) => (Turn::Waiting(list), None),
            Ok(Read::Whole(content)) => {
                let stored = match &content {
                    Content::Pipelines(files) => {
                        files.iter().find(|file| file.pipeline.record().is_some())
                    }
                    _ => None,
                };
                let stored =
                    stored.map(|file| PipelineFile::compiled(&file.name, file.pipeline.clone()));
                (Turn::Done(work(candidate, content)), stored)
            }
            Err(error) => (Turn::Done(Err(error)), None),
        };
        let (turns, stored): (Vec<_>, Vec<_>) = all.par_iter().map(first).unzip();
        let mut catalog = Catalog::default();
        stored.iter().flatten().for_each(|file| catalog.add_file(file));
        let lists = turns.iter().map(|turn| match turn {
            Turn::Waiting(list) => Some(list),
            Turn::Done(_) => None,
        });
        lists.clone().flatten().for_each(|list| catalog.add_list(list));
        let joined: Vec<_> =
            lists.map(|list| list.map(|list| list.join(&catalog)).unwrap_or_default()).collect();
        let second = |((turn, items), candidate)| match turn {
            Turn::Done(outcome) => outcome,
            Turn::Waiting(_) => work(candidate, Content::Items(items)),
        };
        turns.into_par_iter().zip(joined).zip(all).map(second).collect()
    }

    fn read(&self, listener: &dyn Listener) -> Result<Read, Error> {
        let is_named = matches!(self.found, Found::Named | Found::NamedAmongOthers);
        match PythonFile::named(&self.path).filter(|_| is_named) {
            Some(python) => self.read_python(python, listener).map(Read::Whole),
            None => Ok(self.read_compiled()?.unwrap_or(Read::Whole(Content::Skipped))),
        }
    }

    /// Only a Python file that the user named is imported, since that runs its code.
    fn read_python(&self, python: PythonFile, listener: &dyn Listener) -> Result<Content, Error> {
        match python.trace(listener)? {
            Trace::Pipelines(all) => all
                .into_iter()
                .map(|traced| PipelineFile::traced(&python, traced))
                .collect::<Result<_, _>>()
                .map(Content::Pipelines),
            Trace::Error(error) => Ok(Content::Exception(error)),
            _ if matches!(self.found, Found::NamedAmongOthers) && python.wanted.is_empty() => {
                Ok(Content::Skipped)
            }
            other => Err(python.no_pipeline(&other)),
        }
    }

    /// `None` for a file that is skipped, which is never one that looks like a pipeline.
    fn read_compiled(&self) -> Result<Option<Read>, Error> {
        /// How much of a file that is past the limit tells what it is.
        const START: u64 = 1 << 20;
        let (path, may_be_skipped) = (&self.path, !matches!(self.found, Found::Named));
        match (&self.found, path.metadata()) {
            (Found::ClosedFolder(cause), _) => return Err(input::unusable_file(path, cause)),
            // Reading a pipe could take for ever.
            (Found::Folder, Ok(file)) if !file.is_file() => return Ok(None),
            (_, Ok(file))
                if may_be_skipped
                    && file.len() > Input::MAX_BYTES
                    && input::read_start(input::open(path)?, START)
                        .is_ok_and(|start| !Spec::is_pipeline(&start)) =>
            {
                return Ok(None);
            }
            _ => {}
        }
        let input = Input::read(path)?;
        let read = Pipeline::read(&input.bytes);
        if read.is_err() && !may_be_skipped && crate::saved_pods::holds_pods(&input) {
            return Ok(Some(Read::Whole(Content::Pods(Box::new(input)))));
        }
        if read.is_err()
            && let Some(listing) = Listing::read(&input.bytes)
        {
            return Ok(Some(Read::List(List::new(input.name, listing))));
        }
        if read.is_err() && may_be_skipped && !Spec::is_pipeline(&input.bytes) {
            return Ok(None);
        }
        Ok(Some(Read::Whole(Content::Pipelines(vec![PipelineFile::new(input, read)?]))))
    }
}

fn path_of(error: &ignore::Error) -> Option<&Path> {
    match error {
        ignore::Error::WithPath { path, .. } => Some(path),
        ignore::Error::WithDepth { err, .. } => path_of(err),
        _ => None,
    }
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
