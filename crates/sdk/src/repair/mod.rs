//! Rewrites a pipeline so that a release of KFP runs it as its author meant it.
//!
//! A repair reads the pipeline's structure, and never a run's values, so it holds for all of them.
//! Where it cannot keep the meaning, it does nothing.

mod command;
mod defaults;
mod display_names;
mod draft;
mod equal_containers;
mod format_strings;
mod forwarding;
mod item_fields;
mod loop_lists;
mod newer_fields;
mod none;
mod pod_metadata;
mod reads;
mod texts;

use std::collections::HashSet;

use kfpod_check::{Finding, check_runs};
use kfpod_document::Fault;
use kfpod_pipeline::{Arguments, Pipeline, Site, WorkLimit};
use kfpod_spec::{Edit, Spec};

pub use draft::Repair;

use self::draft::Draft;

/// One can make work for another, so they take turns until none has any.
const REPAIRS: [fn(&mut Draft); 11] = [
    forwarding::repair,
    item_fields::repair,
    none::repair,
    command::repair,
    defaults::repair,
    format_strings::repair,
    loop_lists::repair,
    display_names::repair,
    newer_fields::repair,
    pod_metadata::repair,
    equal_containers::repair,
];

/// The repairs that one of the site's releases needs. None of them harms any release.
pub(crate) fn plan(spec: &Spec, site: &Site) -> Result<(Vec<Repair>, Vec<Edit>), Fault> {
    // This bounds each search through the callers of a DAG.
    spec.outline().map_err(|error| Fault::new(error.to_string()))?;
    let mut draft = Draft::of(spec, site.covered());
    loop {
        let before = draft.repairs.len();
        REPAIRS.iter().for_each(|repair| repair(&mut draft));
        if draft.repairs.len() == before {
            let edits = draft.edits()?;
            return Ok((draft.repairs, edits));
        }
    }
}

/// Marks the findings that are gone once [`Editor::fix`](crate::Editor::fix) has run.
pub fn mark_fixable(
    pipeline: &Pipeline,
    arguments: &Arguments,
    site: &Site,
    limit: Option<&WorkLimit>,
    findings: &mut [Finding],
) {
    if !findings.iter().any(|finding| finding.has_repair) {
        return;
    }
    let Some(remaining) = findings_after_fix(pipeline, arguments, site, limit) else {
        return;
    };
    let place = |finding: &Finding| (finding.rule, finding.location.path.clone());
    let [before, after] =
        [&*findings, &remaining].map(|all| all.iter().map(place).collect::<HashSet<_>>());
    // A fault can move to another field of its task.
    let moved = remaining.iter().filter(|finding| !before.contains(&place(finding)));
    let moved: HashSet<_> = moved.map(|finding| (finding.rule, finding.task.clone())).collect();
    for finding in findings.iter_mut().filter(|finding| finding.has_repair) {
        finding.is_fixable = !after.contains(&place(finding))
            && !moved.contains(&(finding.rule, finding.task.clone()));
    }
}

fn findings_after_fix(
    pipeline: &Pipeline,
    arguments: &Arguments,
    site: &Site,
    limit: Option<&WorkLimit>,
) -> Option<Vec<Finding>> {
    let (_, edits) = plan(pipeline, site).ok().filter(|(_, edits)| !edits.is_empty())?;
    let fixed = pipeline.with_spec(pipeline.edited(&edits).ok()?);
    check_runs(&fixed, arguments, site, limit).ok()
}
