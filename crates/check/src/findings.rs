//! Collects findings, one for each cause.

use foldhash::HashMap;
use kfpod_driver::Severity;
use kfpod_pipeline::{Pipeline, Problem, Release, Stage, Violation, When};
use kfpod_policy::{InputField, SitePolicy};
use kfpod_spec::TaskPath;
use kfpod_types::FieldPath;

use crate::help::Help;
use crate::rule::{Explanation, Hit};
use crate::rules::explain;
use crate::rules::repairs::has_repair;
use crate::{Finding, Location, Rule, python};

/// Hits of one rule and severity have one cause if they agree in any of these.
#[derive(PartialEq, Eq, Hash)]
enum Key {
    Field(FieldPath),
    /// One default or constant goes to the same kind of setting.
    Value(FieldPath, Vec<String>),
    /// The SDK writes a call anew for each task that it is made on.
    Text(String, Help),
    /// A condition of the site policy, and the field or the message of what breaks it.
    Policy(FieldPath, Result<FieldPath, String>),
}

pub(crate) struct Findings<'p> {
    pipeline: &'p Pipeline,
    policy: Option<&'p SitePolicy>,
    found: Vec<Finding>,
    index: HashMap<(Rule, Severity, Key), usize>,
}

impl<'p> Findings<'p> {
    pub(crate) fn new(pipeline: &'p Pipeline, policy: Option<&'p SitePolicy>) -> Self {
        Self { pipeline, policy, found: Vec::new(), index: HashMap::default() }
    }

    pub(crate) fn add_problem(&mut self, problem: &Problem) {
        if !explain::is_finding(problem) {
            return;
        }
        let Explanation { rule, message, help } = explain::explain(problem);
        let (path, origin) = (problem.path.clone(), problem.origin.clone());
        let hit = Hit { path, origin, message, help };
        if let (Violation::Policy(violation), Some(policy)) = (&problem.violation, self.policy)
            && let InputField::Policy(condition) = &violation.source
        {
            let keys = [Ok(hit.path.clone()), Err(hit.message.clone())];
            let keys =
                keys.map(|key| (rule, problem.severity, Key::Policy(condition.clone(), key)));
            return self.add_by(keys.into(), problem.task.as_ref(), |findings| Finding {
                policy_rule: violation.rule.clone(),
                origin: Some(Location::new(
                    Some(policy.name()),
                    policy.text().zip(policy.locate(condition)),
                    condition.clone(),
                )),
                ..findings.finding(rule, problem.severity, problem.stage, None, hit)
            });
        }
        let known = self.found.len();
        self.insert(
            rule,
            (problem.severity, problem.stage, problem.fixed_in),
            problem.task.as_ref(),
            hit,
        );
        self.found[known..]
            .iter_mut()
            .for_each(|new| new.has_repair = has_repair(&problem.violation));
    }

    /// The errors that rules find by themselves all stop a pod.
    pub(crate) fn add(
        &mut self,
        rule: Rule,
        task: Option<&TaskPath>,
        is_skipped: bool,
        mut hit: Hit,
    ) {
        let (mut severity, stage) =
            (rule.severity(), (rule.severity() == Severity::Error).then_some(Stage::Pod));
        if is_skipped && stage.is_some() {
            severity = Severity::Warning;
            hit.message += &explain::only_when(When::BranchIsTaken);
        }
        self.insert(rule, (severity, stage, None), task, hit);
    }

    fn insert(
        &mut self,
        rule: Rule,
        (severity, stage, fixed_in): (Severity, Option<Stage>, Option<Release>),
        task: Option<&TaskPath>,
        hit: Hit,
    ) {
        let setting = || {
            hit.path
                .fields()
                .filter(|field| !["root", "components"].contains(field))
                .map(str::to_owned)
                .collect()
        };
        let keys = [
            Some(Key::Field(hit.path.clone())),
            hit.origin.clone().map(|origin| Key::Value(origin, setting())),
            (hit.origin.is_none() && task.is_some())
                .then(|| Key::Text(hit.message.clone(), hit.help.clone())),
        ];
        let keys: Vec<_> = keys.into_iter().flatten().map(|key| (rule, severity, key)).collect();
        self.add_by(keys, task, |findings| findings.finding(rule, severity, stage, fixed_in, hit));
    }

    /// Adds the task to the finding that has one of the keys, or else to a new one.
    fn add_by(
        &mut self,
        keys: Vec<(Rule, Severity, Key)>,
        task: Option<&TaskPath>,
        new: impl FnOnce(&Self) -> Finding,
    ) {
        let index = keys.iter().find_map(|key| self.index.get(key).copied()).unwrap_or_else(|| {
            self.found.push(new(self));
            self.found.len() - 1
        });
        self.index.extend(keys.into_iter().map(|key| (key, index)));
        self.found[index].tasks.extend(task.cloned());
    }

    fn finding(
        &self,
        rule: Rule,
        severity: Severity,
        stage: Option<Stage>,
        fixed_in: Option<Release>,
        hit: Hit,
    ) -> Finding {
        let Hit { path, origin, mut message, mut help } = hit;
        if let Some(condition) = origin.as_ref().and_then(python::default_of_the_run) {
            message += &format!(" ({condition})");
        }

        // No function of the SDK wrote the setting, so advice to change one cannot work.
        if matches!(help, Help::Call(_)) && python::is_in_annotation(&path) {
            help = Help::CORRECT_SETTING;
        }
        let later = fixed_in.map(|release| format!("; KFP {release} fixes this"));
        let (help_in_python, help) =
            (help.in_python(), help.text().to_owned() + &later.unwrap_or_default());
        let (location, origin) = (
            Location::of(self.pipeline, path),
            origin.map(|path| Location::of(self.pipeline, path)),
        );
        Finding {
            stage,
            origin,
            help_in_python,
            ..Finding::new(rule, severity, (message, help), location)
        }
    }

    /// The findings, in the order of the file.
    pub(crate) fn finish(mut self) -> Vec<Finding> {
        for finding in &mut self.found {
            let mut seen = foldhash::HashSet::default();
            finding.tasks.retain(|task| seen.insert(task.clone()));
            finding.task = finding.tasks.first().cloned();
        }
        self.found.sort_by_key(|finding| (finding.location.line, finding.location.column));
        self.found
    }
}
