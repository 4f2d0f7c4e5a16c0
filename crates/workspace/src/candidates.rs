//! The files that `kfpod check` looks at.

use std::collections::{BTreeMap, BTreeSet};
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
use crate::project::Project;
use crate::python::{self, PythonFile};

/// A file that may be a pipeline.
pub(crate) struct Candidate {
    pub(crate) path: PathBuf,
    found: Found,
}

pub(crate) enum Content {
    Pipelines(Vec<PipelineFile>),
    /// Some pipelines of a Python file, and why the others were not reached.
    Incomplete(Vec<PipelineFile>, Error),
    Exception(PythonError),
    /// Python that defines pipelines, and that nothing named.
    NotImported,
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
    /// The user or the project's `include` named it among files of any kind.
    NamedAmongOthers,
    /// The user named it, and it is a list that was read already: a pipe can be read only once.
    List(Vec<u8>),
    Folder,
    /// It is a folder that cannot be searched, for this reason.
    UnreadableFolder(String),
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
        Self::each_once(candidates)
    }

    pub(crate) fn list(path: &Path, bytes: Vec<u8>) -> Self {
        Self { path: path.to_owned(), found: Found::List(bytes) }
    }

    /// The files that the project's `include` names, and its other Python that defines pipelines.
    pub(crate) fn included(project: &Project) -> Result<Vec<Self>, Error> {
        let (mut candidates, mut used) = (Vec::new(), BTreeSet::new());
        for file in Self::walk(project.root()) {
            let entries = project.includes(&file.path);
            used.extend(entries.iter().map(|entry| &entry.written));
            if entries.is_empty() {
                // An entry may match what is inside a folder that cannot be read.
                let is_unreadable = matches!(file.found, Found::UnreadableFolder(_));
                candidates.extend((is_unreadable || file.has_unnamed_pipelines()).then_some(file));
            } else if python::is_source(&file.path) {
                candidates.extend(file.as_included(project));
            } else {
                candidates.push(file);
            }
        }
        match project.settings.include.iter().find(|entry| !used.contains(&entry.written)) {
            Some(entry) => Err(Error::unusable(format_args!(
                "{:?} under `include` matches no pipeline's file below the folder of the settings; hidden files and those that git ignores do not count",
                entry.written
            ))),
            None => Ok(Self::each_once(candidates)),
        }
    }

    /// Leaves out the named Python that the project's `include` does not name.
    pub(crate) fn without_other_python(all: Vec<Self>, project: &Project) -> Vec<Self> {
        let keep = |file: Self| match file.found {
            Found::Named | Found::NamedAmongOthers if python::is_source(&file.path) => {
                file.as_included(project)
            }
            _ => vec![file],
        };
        Self::each_once(all.into_iter().flat_map(keep).collect())
    }

    /// A Python file, once for each entry of `include` that names it.
    fn as_included(&self, project: &Project) -> Vec<Self> {
        let entries = project.includes(&self.path);
        // `flow.py:build` is the advice for a file that cannot be checked whole, so it beats a glob.
        let has_names = entries.iter().any(|entry| entry.name.is_some());
        let entries = entries.into_iter().filter(|entry| entry.name.is_some() == has_names);
        let paths = entries.map(|entry| {
            let mut path = self.path.clone().into_os_string();
            entry.name.iter().for_each(|name| path.push(format!(":{name}")));
            path.into()
        });
        paths.map(|path| Self { path, found: Found::NamedAmongOthers }).collect()
    }

    /// A file keeps its first place, and counts as named if it is named at all.
    fn each_once(candidates: Vec<Self>) -> Vec<Self> {
        let named = candidates.iter().filter(|file| file.is_named());
        let imported: BTreeSet<_> = named
            .filter_map(|file| Some(without_dot(&PythonFile::named(&file.path)?.path)))
            .collect();
        let (mut kept, mut places) = (Vec::<Self>::new(), BTreeMap::new());
        for file in
            candidates.into_iter().filter(|file| file.is_named() || !imported.contains(&file.path))
        {
            let place = *places.entry(without_dot(&file.path)).or_insert(kept.len());
            match kept.get_mut(place) {
                None => kept.push(file),
                Some(first) if file.is_named() => first.found = file.found,
                Some(_) => {}
            }
        }
        kept
    }

    /// Its path without a `:NAME`.
    pub(crate) fn file(&self) -> PathBuf {
        PythonFile::named(&self.path).map_or_else(|| self.path.clone(), |python| python.path)
    }

    fn is_named(&self) -> bool {
        matches!(self.found, Found::Named | Found::NamedAmongOthers)
    }

    /// A file that the user names as a pipeline is checked, whatever the project excludes.
    pub(crate) fn may_be_excluded(&self) -> bool {
        !matches!(self.found, Found::Named | Found::List(_))
    }

    fn has_unnamed_pipelines(&self) -> bool {
        python::is_source(&self.path)
            && !self.path.iter().any(|folder| folder == "site-packages")
            && self.path.is_file()
            && python::defines_pipelines(&self.path)
    }

    fn in_folder(folder: &Path) -> impl Iterator<Item = Self> {
        Self::walk(folder)
            .filter(|file| !python::is_source(&file.path) || file.has_unnamed_pipelines())
    }

    /// Leaves out hidden entries, and what `.gitignore` and `.ignore` name.
    fn walk(folder: &Path) -> impl Iterator<Item = Self> {
        let entries = WalkBuilder::new(folder).sort_by_file_name(Ord::cmp).build();
        entries.filter_map(move |entry| match entry {
            Ok(entry) => (has_a_pipelines_extension(entry.path()) && !entry.path().is_dir())
                .then(|| Self { path: without_dot(entry.path()), found: Found::Folder }),
            // Any other error is a line of an ignore file that is no glob, which git skips too.
            Err(error) => error.io_error().map(|cause| {
                let cause = std::error::Error::source(cause).unwrap_or(cause).to_string();
                let path = path_of(&error).unwrap_or(folder).to_owned();
                Self { path, found: Found::UnreadableFolder(cause) }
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
        match PythonFile::named(&self.path).filter(|_| self.is_named()) {
            Some(python) => self.read_python(python, listener).map(Read::Whole),
            None if python::is_source(&self.path) => Ok(Read::Whole(Content::NotImported)),
            None => Ok(self.read_compiled()?.unwrap_or(Read::Whole(Content::Skipped))),
        }
    }

    /// Only a Python file that the user named is imported, since that runs its code.
    fn read_python(&self, python: PythonFile, listener: &dyn Listener) -> Result<Content, Error> {
        let read = |all: Vec<_>| -> Result<_, Error> {
            all.into_iter().map(|traced| PipelineFile::traced(&python, traced)).collect()
        };
        match python.trace(listener)? {
            Trace::Pipelines(all) => read(all).map(Content::Pipelines),
            Trace::Incomplete { pipelines, unreached } if pipelines.is_empty() => {
                Err(python::not_reached(&unreached))
            }
            Trace::Incomplete { pipelines, unreached } => {
                Ok(Content::Incomplete(read(pipelines)?, python::not_reached(&unreached)))
            }
            Trace::Error(error) => Ok(Content::Exception(error)),
            Trace::Others(_)
                if matches!(self.found, Found::NamedAmongOthers) && python.wanted.is_empty() =>
            {
                Ok(Content::Skipped)
            }
            other => Err(python.no_pipeline(&other)),
        }
    }

    /// `None` for a file that is skipped, which is never one that looks like a pipeline.
    fn read_compiled(&self) -> Result<Option<Read>, Error> {
        /// How much of a file that is past the limit tells what it is.
        const START: u64 = 1 << 20;
        let (path, may_be_skipped) = (&self.path, self.may_be_excluded());
        match (&self.found, path.metadata()) {
            (Found::UnreadableFolder(cause), _) => return Err(input::unusable_file(path, cause)),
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
        let input = match &self.found {
            Found::List(bytes) => Input::new(path, bytes.clone()),
            _ => Input::read(path)?,
        };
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

pub(crate) fn without_dot(path: &Path) -> PathBuf {
    path.strip_prefix(".").unwrap_or(path).to_owned()
}

fn has_a_pipelines_extension(path: &Path) -> bool {
    let extension = path
        .extension()
        .and_then(|extension| extension.to_str())
        .unwrap_or_default()
        .to_ascii_lowercase();
    ["yaml", "yml", "json", "zip", "gz", "tgz", "binpb", "pb"].contains(&extension.as_str())
        || python::is_source(path)
}
