//! Compares every pipeline of a folder or a list, before and after a change.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use kfpod_check::{Diff, Side, UpgradeReport};
use kfpod_pipeline::{Arguments, Pipeline, Site};
use kfpod_spec::Listing;
use rayon::prelude::*;

use crate::candidates::{Candidate, Content, without_dot};
use crate::input::{self, Input};
use crate::lists::Place;
use crate::message::{Error, Listener};
use crate::pipeline_file::PipelineFile;
use crate::project::Project;
use crate::python::PythonFile;

/// One side of a comparison.
pub enum Compared {
    /// A compiled file or Python.
    One(Box<PipelineFile>),
    /// A folder or a list.
    Several(Pipelines),
}

/// The files of a folder, or a list of versions or runs.
pub struct Pipelines {
    root: PathBuf,
    files: Vec<Candidate>,
}

impl Compared {
    /// Reads a file only once, so it can be a pipe. The project's excludes apply to a folder.
    pub fn read(path: &Path, project: &Project, listener: &dyn Listener) -> Result<Self, Error> {
        let several = |files| Ok(Self::Several(Pipelines { root: path.to_owned(), files }));
        if path.is_dir() {
            let mut files = Candidate::all(&[path.to_owned()], false);
            files.retain(|file| !project.excludes(&file.path));
            return several(files);
        }
        if PythonFile::named(path).is_some() {
            return Ok(Self::One(PipelineFile::read(path, listener)?.into()));
        }
        let input = Input::read(path)?;
        let read = Pipeline::read(&input.bytes);
        if read.is_err() && Listing::read(&input.bytes).is_some() {
            return several(vec![Candidate::list(path, input.bytes)]);
        }
        Ok(Self::One(PipelineFile::new(input, read)?.with_warnings(listener).into()))
    }
}

/// How to compare a set of pipelines.
pub struct Upgrade<'a> {
    /// The site before the change and after it, each with one release.
    pub sites: [Site; 2],
    /// Each value goes to the pipelines that have a use for it.
    pub arguments: &'a Arguments,
    /// Gets Python's output.
    pub listener: &'a dyn Listener,
}

struct Entry {
    name: String,
    file: PipelineFile,
    place: Option<Place>,
}

/// A pipeline's path inside its folder, its item's label, and how many before it have the same two.
type Key = (String, Option<String>, usize);

impl Upgrade<'_> {
    /// The report, and why some pipelines are not in it. Without `new`, only the site changes.
    pub fn run(
        &self,
        old: &Pipelines,
        new: Option<&Pipelines>,
    ) -> Result<(UpgradeReport, Option<Error>), Error> {
        if new.is_some_and(|new| new.root.is_dir() != old.root.is_dir()) {
            return Err(Error::unusable("a folder can be compared only with a folder"));
        }
        let mut refusal = None;
        let olds = self.read(old, &mut refusal)?;
        let other = new.map(|new| self.read(new, &mut refusal)).transpose()?;
        let news = other.as_ref().unwrap_or(&olds);
        let used = olds.values().chain(news.values());
        let used: BTreeSet<String> = used
            .flat_map(|own| Vec::from_iter(self.arguments.known_to(&own.file.pipeline).names()))
            .collect();
        if let Some(name) =
            self.arguments.names().find(|name| !used.contains(name)).filter(|_| refusal.is_none())
        {
            return Err(Error::unusable(format_args!(
                "no pipeline has an input or output {name:?}"
            )));
        }
        let alone = |own: &BTreeMap<Key, Entry>, other: &BTreeMap<Key, Entry>| {
            let alone = own.iter().filter(|(key, _)| !other.contains_key(key));
            alone.map(|(_, entry)| entry.name.clone()).collect()
        };
        let mut report = UpgradeReport {
            added: alone(news, &olds),
            removed: alone(&olds, news),
            ..UpgradeReport::default()
        };
        let pairs: Vec<_> =
            news.iter().filter_map(|(key, new)| Some([olds.get(key)?, new])).collect();
        let diffs: Vec<_> = pairs.par_iter().map(|pair| self.compare(*pair)).collect();
        for ([_, new], diff) in pairs.into_iter().zip(diffs) {
            match diff {
                Ok(diff) => report.compared.push((new.name.clone(), diff)),
                Err(error) => error.add_to(&mut refusal),
            }
        }
        report.failures = refusal.iter().flat_map(Error::failures).collect();
        Ok((report, refusal))
    }

    fn compare(&self, pair: [&Entry; 2]) -> Result<Diff, Error> {
        let [old, new] = [0, 1].map(|side| {
            let Entry { file, place, .. } = pair[side];
            let run = file.compose(&self.arguments.known_to(&file.pipeline), &self.sites[side]);
            run.map_err(|error| place.iter().fold(error, |error, place| place.name_in(error)))
        });
        Ok(Diff::between(Side::on_backend(&old?), Side::on_backend(&new?)))
    }

    fn read(
        &self,
        Pipelines { root, files: candidates }: &Pipelines,
        refusal: &mut Option<Error>,
    ) -> Result<BTreeMap<Key, Entry>, Error> {
        let read = Candidate::visit(candidates, self.listener, |candidate, content| {
            Ok(match content {
                Content::Pipelines(files) => {
                    files.into_iter().map(|file| Ok((file, None))).collect()
                }
                Content::Items(items) => items
                    .into_iter()
                    .map(|item| item.map(|item| (item.file, Some(item.place))))
                    .collect(),
                Content::Exception(error) => {
                    return Err(input::unusable_file(&candidate.path, error.finding().message));
                }
                Content::Pods(input) => {
                    return Err(input
                        .refuse(kfpod_document::Fault::new("holds pods and no pipeline"))
                        .into_unusable());
                }
                Content::Incomplete(_, error) => return Err(error),
                Content::Skipped | Content::NotImported => Vec::new(),
            })
        });
        let (mut entries, mut counts, mut is_empty) = (BTreeMap::new(), BTreeMap::new(), true);
        for (candidate, files) in candidates.iter().zip(read) {
            let path = without_dot(&candidate.path);
            let inner = path.strip_prefix(without_dot(root)).unwrap_or(&path).display().to_string();
            for outcome in files.unwrap_or_else(|error| vec![Err(error)]) {
                is_empty = false;
                match outcome {
                    Ok((file, place)) => {
                        let label = place.as_ref().map(|place| place.record.label.clone());
                        let mut name = input::name_of(&candidate.path);
                        name.extend(label.iter().map(|label| format!(": {label}")));
                        let count = counts.entry((inner.clone(), label.clone())).or_insert(0);
                        *count += 1;
                        entries.insert((inner.clone(), label, *count), Entry { name, file, place });
                    }
                    Err(error) => error.add_to(refusal),
                }
            }
        }
        if is_empty {
            return Err(input::unusable_file(root, "holds no compiled pipeline"));
        }
        Ok(entries)
    }
}
