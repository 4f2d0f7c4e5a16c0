//! Collects findings, once each.

use std::collections::BTreeMap;

use kfpod_pipeline::{Pipeline, Problem, without_iterations};
use kfpod_types::FieldPath;

use crate::{Finding, Location, Rule, python};

/// What a finding is about.
#[derive(Clone, Default)]
pub(super) struct Subject {
    pub(super) task: Option<String>,
    pub(super) path: FieldPath,
    pub(super) origin: Option<FieldPath>,
}

impl From<&Problem> for Subject {
    fn from(problem: &Problem) -> Self {
        Self {
            task: problem.task.clone(),
            path: problem.path.clone(),
            origin: problem.origin.clone(),
        }
    }
}

impl From<FieldPath> for Subject {
    fn from(path: FieldPath) -> Self {
        Self { path, ..Default::default() }
    }
}

impl Subject {
    /// The Python that wrote the field, as in "`size` of `kubernetes.add_ephemeral_volume()`".
    pub(super) fn source(&self) -> String {
        python::source_of(&self.path)
    }

    /// The usual help: change the value where it is written.
    pub(super) fn change(&self) -> String {
        let is_default =
            |origin: &&FieldPath| origin.fields().any(|field| field == "inputDefinitions");
        match self.origin.as_ref().filter(is_default).and_then(python::last_key) {
            Some(input) => format!(
                "change the default of the input `{input}`, which goes to {}",
                self.source()
            ),
            None => match self.source() {
                call if call.starts_with('`') && !call.contains(" of ") => {
                    format!("change the value given to {call}")
                }
                argument => format!("change {argument}"),
            },
        }
    }
}

struct Repeated {
    finding: Finding,
    last_task: Option<String>,
    repeats: usize,
}

pub(super) struct Findings<'p> {
    pipeline: &'p Pipeline,
    found: Vec<Repeated>,
    index: BTreeMap<(&'static str, FieldPath, String), usize>,
}

impl<'p> Findings<'p> {
    pub(super) fn new(pipeline: &'p Pipeline) -> Self {
        Self { pipeline, found: Vec::new(), index: BTreeMap::new() }
    }

    /// The same rule at the same field, in another iteration of the task, only adds to a count.
    pub(super) fn add(
        &mut self,
        rule: Rule,
        subject: impl Into<Subject>,
        message: impl Into<String>,
        help: impl Into<String>,
    ) {
        let Subject { task, path, origin } = subject.into();
        let every_iteration = task.as_deref().map(without_iterations).unwrap_or_default();
        let index = *self
            .index
            .entry((rule.name(), path.clone(), every_iteration))
            .or_insert(self.found.len());
        if let Some(first) = self.found.get_mut(index) {
            first.repeats += usize::from(first.last_task != task);
            first.last_task = task;
            return;
        }
        let origin = origin.map(|origin| Location::of(self.pipeline, origin));
        let finding = Finding {
            origin,
            ..Finding::new(rule, self.pipeline, task.clone(), path, message.into(), help.into())
        };
        self.found.push(Repeated { finding, last_task: task, repeats: 0 });
    }

    /// Whether the rule has a finding at this field.
    pub(super) fn has(&self, rule: Rule, path: &FieldPath) -> bool {
        let first = self.index.range((rule.name(), path.clone(), String::new())..).next();
        first.is_some_and(|((name, found, _), _)| *name == rule.name() && found == path)
    }

    /// The findings, in the order of the file.
    pub(super) fn finish(self) -> Vec<Finding> {
        let counted = |Repeated { mut finding, repeats, .. }: Repeated| {
            if repeats > 0 {
                finding.message += &format!(
                    " (and in {repeats} more iteration{})",
                    if repeats == 1 { "" } else { "s" }
                );
            }
            finding
        };
        let mut findings: Vec<Finding> = self.found.into_iter().map(counted).collect();
        findings.sort_by_key(|finding| (finding.location.line, finding.location.column));
        findings
    }
}
