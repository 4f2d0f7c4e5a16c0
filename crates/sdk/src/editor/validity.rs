//! Makes an edit, unless it gives a task an error which it did not have.

use std::collections::{BTreeMap, HashSet};

use kfpod_check::{Backend, Finding};
use kfpod_document::Fault;
use kfpod_driver::Severity;
use kfpod_pipeline::{Arguments, Problem, Run, Site, WorkLimit};
use kfpod_spec::{Edit, paths, without_iterations};
use kfpod_types::Segment;

use super::Editor;
use crate::Error;

/// What is wrong with a pipeline, with its defaults.
struct Faults {
    /// What kfpod's driver refuses, by task and message. The same error can move to another field.
    errors: BTreeMap<(String, String), Problem>,
    /// What the backend would refuse or lose.
    findings: Vec<Finding>,
}

impl Faults {
    fn has_findings_to_compare(&self) -> bool {
        !self.findings.iter().all(is_about_size)
    }
}

/// An edit changes the sizes, so such a finding is always new.
fn is_about_size(finding: &Finding) -> bool {
    finding.rule.name() == "too-large"
}

impl Editor {
    /// A run with the pipeline's defaults.
    pub(super) fn compose(&self, site: Site) -> Result<Run, Error> {
        let run = self.pipeline.compose_within(&Arguments::default(), site, self.limit.clone());
        Ok(run.map_err(|error| Fault::new(error.to_string()))?)
    }

    /// Applies the edits, and returns a line for each fault that they newly give a run on the
    /// backend. With `tell_losses` it also returns the older ones in which the backend drops a setting.
    pub(super) fn commit(
        &mut self,
        edits: Vec<Edit>,
        backend: Backend,
        tell_losses: bool,
    ) -> Result<Vec<String>, Error> {
        if edits.is_empty() && !tell_losses {
            return Ok(Vec::new());
        }
        let edited = (!edits.is_empty())
            .then(|| self.pipeline.rewrite_and_read(&self.bytes, edits))
            .transpose()?
            .map(|(bytes, pipeline)| Self {
                bytes,
                pipeline: pipeline.into(),
                limit: self.limit.clone(),
            });
        let after = faults(edited.as_ref().unwrap_or(self), backend, None)?;
        let has_faults = !after.errors.is_empty() || after.has_findings_to_compare();
        let before = (edited.is_some() && has_faults)
            .then(|| faults(self, backend, Some(&after)))
            .transpose()?;
        let before = before.as_ref().unwrap_or(&after);

        let new_errors = after.errors.iter().filter(|(key, _)| !before.errors.contains_key(*key));
        let new_errors: Vec<_> =
            new_errors.map(|((task, _), error)| (task.clone(), explain(error))).collect();
        if !new_errors.is_empty() {
            return Err(Error::Attach(new_errors));
        }
        let known: HashSet<String> = before.findings.iter().map(line).collect();
        let is_loss = |finding: &Finding| {
            ["ignored-setting", "shared-pod-metadata"].contains(&finding.rule.name())
        };
        let is_told = |finding: &&Finding| {
            (tell_losses && is_loss(finding))
                || is_about_size(finding)
                || !known.contains(&line(finding))
        };
        let lines = after.findings.iter().filter(is_told).map(line).collect();
        if let Some(edited) = edited {
            *self = edited;
        }
        Ok(lines)
    }
}

/// Each kind of fault costs a pass over every pod. So a kind is left out where `compared_with` has none.
fn faults(
    editor: &Editor,
    backend: Backend,
    compared_with: Option<&Faults>,
) -> Result<Faults, Error> {
    let run = editor.compose(Site { backends: vec![backend], ..Site::default() })?;
    let of_claims = run.claims().iter().flat_map(|made| made.problems.clone());
    let pods =
        compared_with.is_none_or(|other| !other.errors.is_empty()).then(|| run.intended_pods());
    let problems = of_claims.chain(pods.into_iter().flatten().flat_map(|pod| pod.problems));
    let errors = problems.filter(|problem| problem.severity == Severity::Error);
    let errors = errors.map(|error| {
        (
            (
                without_iterations(error.task.as_deref().unwrap_or_default()),
                kfpod_check::message(&error),
            ),
            error,
        )
    });
    let needs_findings = compared_with.is_none_or(Faults::has_findings_to_compare);
    let mut findings = if needs_findings { kfpod_check::findings(&run) } else { Vec::new() };
    findings.retain(|finding| finding.severity > Severity::Note);
    let errors = errors.collect();
    // The pods end early once the limit is reached.
    if editor.limit.as_ref().is_some_and(WorkLimit::is_reached) {
        return Err(Fault::new(kfpod_pipeline::Error::Stopped.to_string()).into());
    }
    Ok(Faults { errors, findings })
}

/// Says where a refused value comes from, when the config only names an input.
fn explain(error: &Problem) -> String {
    let setting = paths::config_label(&error.path)
        .map(|_| format!("{}: ", error.short_path()))
        .unwrap_or_default();
    let default = match error.origin.as_ref().map(|origin| origin.segments()) {
        Some([.., Segment::Key(input), Segment::Field(field)]) if field == "defaultValue" => {
            format!(" (the input {input:?} has this value by default)")
        }
        _ => String::new(),
    };
    format!("{setting}{}{default}", kfpod_check::message(error))
}

fn line(finding: &Finding) -> String {
    let task = finding.task.as_ref().map(|task| format!("task {task}: ")).unwrap_or_default();
    format!("{task}{}; see kfpod explain {}", finding.message, finding.rule)
}
