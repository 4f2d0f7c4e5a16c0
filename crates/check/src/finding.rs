//! One result of a check.

use std::ops::Range;

use kfpod_document::{Text, mask_credentials};
use kfpod_driver::Severity;
use kfpod_pipeline::{Release, Stage};
use kfpod_spec::TaskPath;

use crate::in_source::InFunction;
use crate::location::Location;
use crate::rule::Rule;

/// One error, warning or note, and how to fix it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// The rule that found it.
    pub rule: Rule,
    /// With the rule `policy`, the name of the site policy's rule.
    pub policy_rule: Option<String>,
    /// The rule's severity, unless a [`Report`](crate::Report) changed it. An error that only some
    /// runs meet is a warning, whose message says which.
    pub severity: Severity,
    /// What happens, and why.
    pub message: String,
    /// The fix, in terms of the Python SDK.
    pub help: String,
    /// The first of [`Self::tasks`].
    pub task: Option<TaskPath>,
    /// The path of each task, and each iteration, that has the fault from this cause.
    pub tasks: Vec<TaskPath>,
    /// Where the run stops, if it does.
    pub stage: Option<Stage>,
    /// The checked releases that have it, oldest first. It is empty if no release has a part in it.
    pub backends: Vec<Release>,
    /// Those of them on which it stops every run with these values.
    pub fails_on: Vec<Release>,
    /// Whether `kfpod fix` has a repair for this kind of fault.
    pub has_repair: bool,
    /// Whether that repair removes it. `kfpod_sdk::mark_fixable` finds this out.
    pub is_fixable: bool,
    /// Whether a cluster gives it for any pipeline in the namespace.
    pub is_about_site: bool,
    /// The offending field.
    pub location: Location,
    /// Where its value is written, if that is elsewhere: an input's default, or a constant. For
    /// the site policy it is the place of the rule.
    pub origin: Option<Location>,
    /// In Python, where the task is created, if that is elsewhere.
    pub task_location: Option<Location>,
    pub(crate) help_in_python: Option<&'static str>,
    /// Its place in a component's source.
    pub(crate) in_function: Option<InFunction>,
}

impl Finding {
    pub(crate) fn new(
        rule: Rule,
        severity: Severity,
        (message, help): (String, String),
        location: Location,
    ) -> Self {
        Self {
            rule,
            policy_rule: None,
            severity,
            message: mask_credentials(&message).into_owned(),
            help: mask_credentials(&help).into_owned(),
            task: None,
            tasks: Vec::new(),
            stage: None,
            backends: Vec::new(),
            fails_on: Vec::new(),
            has_repair: false,
            is_fixable: false,
            is_about_site: false,
            location,
            origin: None,
            task_location: None,
            help_in_python: None,
            in_function: None,
        }
    }

    /// What reports call it: the rule's name, or `policy/NAME`.
    pub fn name(&self) -> String {
        match &self.policy_rule {
            Some(name) => format!("{}/{name}", self.rule),
            None => self.rule.to_string(),
        }
    }

    /// Moves a finding in the version in `version_file` to the run that causes it, which is at these
    /// bytes of the checked file.
    pub fn move_to_run(&mut self, version_file: &str, text: &Text, span: Range<usize>) {
        let of_run = Location::new(None, Some((text, span)), self.location.path.clone());
        self.task_location = Some(std::mem::replace(&mut self.location, of_run));
        for place in self.origin.iter_mut().chain(&mut self.task_location) {
            place.file.get_or_insert_with(|| version_file.to_owned());
        }
        self.is_fixable = false;
    }

    /// What is at [`Self::origin`].
    pub(crate) fn origin_label(&self) -> &'static str {
        if self.policy_rule.is_some() { "the rule is here" } else { "the value comes from here" }
    }
}
