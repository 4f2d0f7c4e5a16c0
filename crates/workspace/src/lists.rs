//! Reads the items of lists, and joins each run to the version that it refers to.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use kfpod_check::Finding;
use kfpod_document::{Faults, Text};
use kfpod_driver::Severity;
use kfpod_pipeline::Pipeline;
use kfpod_spec::{Item, Listing, Page, Record, RecordKind};
use rayon::prelude::*;

use crate::message::{Error, FilePosition};
use crate::pipeline_file::PipelineFile;

/// A file of versions and runs, with the pipelines that they hold themselves.
pub(crate) struct List {
    name: String,
    listing: Listing,
    /// One for each item. It is `None` for a run that refers to a version.
    pipelines: Vec<Option<Result<Pipeline, Faults>>>,
}

/// An item of a list, ready to be checked.
pub(crate) struct Listed {
    pub(crate) file: PipelineFile,
    /// Of a run that refers to a version, that version without the run's values.
    version: Option<PipelineFile>,
    pub(crate) place: Place,
}

/// Where an item is written.
pub(crate) struct Place {
    file: String,
    text: Arc<Text>,
    pub(crate) record: Record,
}

impl Place {
    /// Names the item in each message. One that has no line gets the item's.
    pub(crate) fn name_in(&self, mut error: Error) -> Error {
        for message in &mut error.messages {
            message.text = format!("{}: {}", self.record.label, message.text);
            if message.at.as_ref().is_none_or(|at| at.position.is_none()) {
                let span = Some(self.record.span.clone());
                message.at = Some(FilePosition::new(&self.file, Some(&self.text), span));
            }
        }
        error
    }
}

impl Listed {
    /// What `find` gives for the item, under its name. A run does not repeat its version's findings.
    pub(crate) fn findings(
        &self,
        find: impl Fn(&PipelineFile) -> Result<Vec<Finding>, Error>,
    ) -> Result<Vec<Finding>, Error> {
        let Place { text, record, .. } = &self.place;
        let mut findings = find(&self.file).map_err(|error| self.place.name_in(error))?;
        if let Some(version) = self.version.as_ref().filter(|_| !findings.is_empty()) {
            let key = |own: &Finding| {
                (own.name(), own.severity, own.location.path.clone(), own.message.clone())
            };
            // The version's own check tells why it has no findings.
            let known: Vec<_> = find(version).unwrap_or_default().iter().map(key).collect();
            findings.retain(|finding| !known.contains(&key(finding)));
            for finding in &mut findings {
                finding.move_to_run(&version.name, text, record.span.clone());
            }
        }
        for finding in findings.iter_mut().filter(|finding| !finding.is_about_site) {
            finding.message = format!("{}: {}", record.label, finding.message);
        }
        Ok(findings)
    }
}

impl List {
    pub(crate) fn new(name: String, listing: Listing) -> Self {
        let read = |item: &Item| (!item.is_reference()).then(|| item.spec().map(Pipeline::from));
        Self { name, pipelines: listing.items.par_iter().map(read).collect(), listing }
    }

    /// Each item or why it cannot be checked, and then an error for each list that lacks a page.
    pub(crate) fn join(&self, catalog: &Catalog) -> Vec<Result<Listed, Error>> {
        let text = &self.listing.text;
        let items = self.listing.items.iter().zip(&self.pipelines).map(|(item, pipeline)| {
            let place =
                Place { file: self.name.clone(), text: text.clone(), record: item.record.clone() };
            let files = match pipeline {
                Some(Ok(own)) => Ok((PipelineFile::compiled(&self.name, own.clone()), None)),
                Some(Err(faults)) => Err(Error::in_file(&self.name, Some(text), faults.clone())),
                None => catalog.version_of(&item.record).map(|(name, version)| {
                    let file = |pipeline| PipelineFile::compiled(name, pipeline);
                    (file(version.for_run(item)), Some(file(version.clone())))
                }),
            };
            match files {
                Ok((file, version)) => Ok(Listed { file, version, place }),
                Err(error) => Err(place.name_in(error)),
            }
        });
        let gaps = self.listing.pages.iter().filter(|page| !catalog.has_all_of(page)).map(|page| {
            let of_all = page.total_size.filter(|size| *size > page.ids.len());
            let of_all = of_all.map(|size| format!(" of {size} items")).unwrap_or_default();
            let cause = format!(
                "is one page of a longer list{of_all}, and other pages are missing; give every page, or save the site with kfpod.export"
            );
            let at = FilePosition::new(&self.name, Some(text), Some(page.span.clone()));
            Err(Error::invalid([at.message(Severity::Error, cause)]).into_unusable())
        });
        items.chain(gaps).collect()
    }
}

#[derive(Clone, Copy)]
struct Version<'a> {
    file: &'a str,
    record: &'a Record,
    /// `None` if it cannot be read.
    pipeline: Option<&'a Pipeline>,
}

/// The pages with one [`Page::scope`] and [`Page::total_size`].
type ListKey<'a> = (&'a Option<(RecordKind, Option<String>)>, Option<usize>);

/// The versions and the pages in all the given files.
#[derive(Default)]
pub(crate) struct Catalog<'a> {
    by_id: HashMap<&'a str, Version<'a>>,
    by_pipeline: HashMap<&'a str, Vec<Version<'a>>>,
    /// The ids in each list, and whether its last page is there.
    lists: HashMap<ListKey<'a>, (HashSet<&'a str>, bool)>,
}

impl<'a> Catalog<'a> {
    pub(crate) fn add_file(&mut self, file: &'a PipelineFile) {
        if let Some(record) = file.pipeline.record() {
            self.add(Version { file: &file.name, record, pipeline: Some(&file.pipeline) });
        }
    }

    pub(crate) fn add_list(&mut self, list: &'a List) {
        for (Item { record, .. }, pipeline) in list.listing.items.iter().zip(&list.pipelines) {
            let pipeline = pipeline.as_ref().and_then(|read| read.as_ref().ok());
            self.add(Version { file: &list.name, record, pipeline });
        }
        for page in &list.listing.pages {
            let (ids, has_end) = self.lists.entry((&page.scope, page.total_size)).or_default();
            ids.extend(page.ids.iter().map(String::as_str));
            *has_end |= !page.has_next;
        }
    }

    fn add(&mut self, version: Version<'a>) {
        if version.record.kind != RecordKind::Version {
            return;
        }
        self.by_id.extend(version.record.id.as_deref().map(|id| (id, version)));
        if let Some(pipeline) = &version.record.pipeline_id {
            self.by_pipeline.entry(pipeline).or_default().push(version);
        }
    }

    fn has_all_of(&self, page: &Page) -> bool {
        match (page.total_size, self.lists.get(&(&page.scope, page.total_size))) {
            (Some(size), Some((ids, has_end))) => *has_end && ids.len().max(page.ids.len()) >= size,
            _ => !page.has_next,
        }
    }

    /// The version that KFP starts for a run, and its file.
    fn version_of(&self, run: &Record) -> Result<(&'a str, &'a Pipeline), Error> {
        let pipeline = run.pipeline_id.as_deref().unwrap_or("PIPELINE_ID");
        let missing = |what: String, path: String| {
            Error::unusable(format_args!(
                "refers to {what}, which is in none of the given files; add the answer of \
                 /apis/v2beta1/pipelines/{pipeline}/{path}, or save the site with kfpod.export"
            ))
        };
        let version = match &run.version_id {
            Some(id) => self
                .by_id
                .get(id.as_str())
                .ok_or_else(|| missing(format!("version {id}"), format!("versions/{id}")))?,
            None => {
                let all = self.by_pipeline.get(pipeline).map_or(&[][..], Vec::as_slice);
                let latest = all.iter().max_by_key(|own| (&own.record.created_at, &own.record.id));
                let what = format!("the latest version of pipeline {pipeline}");
                let latest = latest.ok_or_else(|| missing(what.clone(), "versions".to_owned()))?;
                if all
                    .iter()
                    .any(|own| own.record.created_at.is_none() && own.record.id != latest.record.id)
                {
                    return Err(Error::unusable(format_args!(
                        "refers to {what}, and not all of its versions have a created_at to tell which that is"
                    )));
                }
                latest
            }
        };
        let unreadable = || {
            Error::unusable(format_args!(
                "refers to {}, which cannot be read",
                version.record.label
            ))
        };
        Ok((version.file, version.pipeline.ok_or_else(unreadable)?))
    }
}
