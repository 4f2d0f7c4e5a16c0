//! The pods and claims of a run, as `kfpod render` prints them.

mod origins;

use std::collections::{BTreeSet, HashMap, HashSet};

use kfpod_driver::Severity;
use kfpod_driver::k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod};
use kfpod_driver::k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kfpod_policy::Kind;
use kfpod_spec::{TaskKind, TaskPath, select_tasks};
use kfpod_types::FieldPath;
use serde::Serialize;

pub use origins::Origins;

use crate::budget::Budget;
use crate::problem::ProblemKind;
use crate::walk::Task;
use crate::{Error, Problem, Run, Stage, TaskClaim, TaskPod, Unresolved, Violation, run};

/// The annotation that holds the path of a rendered object's task.
pub const TASK_ANNOTATION: &str = "kfpod/task";
/// The annotation that lists the values which a rendered object needs and which were not known.
pub const UNRESOLVED_ANNOTATION: &str = "kfpod/unresolved";

/// What [`Run::render`] renders.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selection {
    /// Task paths, names or globs, in which `*` is any text and `?` any character. One that matches a
    /// DAG chooses all that is in it. None means every task.
    pub tasks: Vec<String>,
    /// Whether a value that is not known is an error.
    pub strict: bool,
    /// Leaves out each container's command and arguments, which can be large.
    pub without_commands: bool,
    /// Gives each object its [`Origins`].
    pub with_origins: bool,
}

/// An object that a run makes.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Manifest {
    /// A claim.
    Claim(Box<PersistentVolumeClaim>),
    /// A task's pod.
    Pod(Box<Pod>),
}

impl Manifest {
    /// The pod, if it is one.
    pub fn into_pod(self) -> Option<Pod> {
        if let Self::Pod(pod) = self { Some(*pod) } else { None }
    }
}

/// What was kept of a run's objects. It serializes as a `v1` `List`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct List<T> {
    api_version: &'static str,
    kind: &'static str,
    /// The claims that the chosen tasks make or mount, and then a pod for each iteration of each
    /// chosen task that can run. So `kubectl create` makes a claim before its pods.
    pub items: Vec<T>,
    /// Warnings and notes. One that repeats over a loop's iterations is here once, and so is each
    /// value that was not known.
    #[serde(skip)]
    pub problems: Vec<Problem>,
}

impl Run {
    /// Renders each object, and keeps what `keep` makes of it, so that the pods need never all be in
    /// memory. The error holds the warnings too. The policy's conditions are left to a check.
    pub fn render<T>(
        &self,
        selection: &Selection,
        mut keep: impl FnMut(Manifest, Origins) -> T,
    ) -> Result<List<T>, Error> {
        let chosen = self.chosen_tasks(&selection.tasks)?;
        let is_whole = selection.tasks.is_empty();
        let with_dags: HashSet<&str> =
            chosen.iter().flat_map(|task| task.path().with_ancestors()).collect();
        let concerns_them = |problem: &&Problem| {
            let stops_every_task = problem.stage.is_some_and(|stage| stage < Stage::Driver);
            is_whole
                || stops_every_task
                || problem.task.as_deref().is_none_or(|task| with_dags.contains(task))
        };
        let mut renderer = Renderer { strict: selection.strict, ..Default::default() };
        renderer.report(self.walk().problems.iter().filter(concerns_them).cloned());

        let (mut pods, mut mounted) = (Vec::new(), HashSet::new());
        let (context, mut budget) =
            (self.context(!selection.without_commands), Budget::within(self.work_limit.as_ref()));
        for task in chosen.iter().filter(|task| task.kind() == TaskKind::Pod) {
            let composed = run::pod(context, task, &mut budget);
            budget.check()?;
            let origins = selection
                .with_origins
                .then(|| Origins::of_pod(task, &composed, self.site().backend().is_some()));
            let TaskPod { task, field, mut pod, unresolved, problems, .. } = composed;
            renderer.report(problems);
            renderer.annotate(&mut pod.metadata, &task, &field, unresolved);
            let volumes = pod.spec.iter().flat_map(|spec| spec.volumes.iter().flatten());
            mounted.extend(volumes.filter_map(|volume| {
                Some(volume.persistent_volume_claim.as_ref()?.claim_name.clone())
            }));
            pods.push(keep(Manifest::Pod(Box::new(pod)), origins.unwrap_or_default()));
        }

        let is_needed = |made: &&TaskClaim| {
            made.task.as_deref().map_or(is_whole, |task| with_dags.contains(task))
                || made.claim.metadata.name.as_ref().is_some_and(|name| mounted.contains(name))
        };
        let mut items = Vec::new();
        for made in self.claims().iter().filter(|made| !made.is_skipped).filter(is_needed) {
            let TaskClaim { task, field, mut claim, unresolved, problems, .. } = made.clone();
            renderer.report(problems);
            task.inspect(|task| renderer.annotate(&mut claim.metadata, task, &field, unresolved));
            items.push(keep(Manifest::Claim(Box::new(claim)), Origins::of_claim(field)));
        }
        items.extend(pods);
        budget.check()?;
        Ok(List { api_version: "v1", kind: "List", items, problems: renderer.finish()? })
    }

    fn chosen_tasks(&self, patterns: &[String]) -> Result<Vec<&Task<'_>>, Error> {
        let tasks = &self.walk().tasks;
        let paths: Vec<&str> = tasks.iter().map(|task| &**task.path()).collect();
        let chosen = tasks.iter().zip(select_tasks(patterns, &paths).map_err(Error::Tasks)?);
        let chosen = chosen.filter(|(task, is_chosen)| *is_chosen && !task.call.is_skipped);
        let chosen: Vec<&Task> = chosen.map(|(task, _)| task).collect();
        if !patterns.is_empty() && chosen.is_empty() {
            let message = "the chosen tasks are in a branch that these values rule out";
            return Err(Error::Tasks(message.to_owned()));
        }
        Ok(chosen)
    }
}

#[derive(Default)]
struct Renderer {
    strict: bool,
    problems: Vec<Problem>,
    /// For each task, the first iteration that had a problem of this kind.
    first_iterations: HashMap<(Option<TaskPath>, ProblemKind), Option<TaskPath>>,
    unresolved: BTreeSet<Unresolved>,
    /// The policy's rules that are said to be left out.
    left_out: HashSet<Box<kfpod_policy::Violation>>,
}

impl Renderer {
    fn annotate(
        &mut self,
        metadata: &mut ObjectMeta,
        task: &TaskPath,
        field: &FieldPath,
        unresolved: BTreeSet<Unresolved>,
    ) {
        let annotations = metadata.annotations.get_or_insert_default();
        annotations.insert(TASK_ANNOTATION.to_owned(), task.to_string());
        if !unresolved.is_empty() {
            let names: Vec<String> = unresolved.iter().map(Unresolved::to_string).collect();
            annotations.insert(UNRESOLVED_ANNOTATION.to_owned(), names.join(", "));
        }
        for value in unresolved {
            // One flag gives an output of every iteration.
            let value = match value {
                Unresolved::Output { task, key } => {
                    Unresolved::Output { task: task.without_iterations(), key }
                }
                other => other,
            };
            if self.unresolved.insert(value.clone()) {
                let severity = if self.strict { Severity::Error } else { Severity::Warning };
                self.problems.push(
                    Problem::new(severity, Violation::NotKnown(value), field.clone()).of_task(task),
                );
            }
        }
    }

    fn report(&mut self, problems: impl IntoIterator<Item = Problem>) {
        for problem in problems {
            let problem = match &problem.violation {
                // A pod that lacks the settings of a rule may mislead its reader.
                Violation::Policy(violation)
                    if violation.kind == Kind::LeftOut
                        && self.left_out.insert(violation.clone()) =>
                {
                    Problem { severity: Severity::Warning, ..problem }
                }
                Violation::Policy(violation) if violation.kind != Kind::Setting => continue,
                _ => problem,
            };
            let key = (problem.task.as_ref().map(TaskPath::without_iterations), problem.kind());
            let first = self.first_iterations.entry(key).or_insert_with(|| problem.task.clone());
            if *first == problem.task && self.problems.last() != Some(&problem) {
                self.problems.push(problem);
            }
        }
    }

    fn finish(self) -> Result<Vec<Problem>, Error> {
        let mut problems = self.problems;
        let is_error = |problem: &Problem| problem.severity == Severity::Error;
        let is_unknown = |problem: &Problem| matches!(problem.violation, Violation::NotKnown(_));
        if problems.iter().any(|problem| is_error(problem) && !is_unknown(problem)) {
            // What is broken got a stand-in so that the walk could go on. Its error says it all.
            problems.retain(|problem| {
                !matches!(
                    problem.violation,
                    Violation::NotKnown(Unresolved::Other(_) | Unresolved::Invalid)
                )
            });
        }
        if problems.iter().any(is_error) { Err(Error::Problems(problems)) } else { Ok(problems) }
    }
}
