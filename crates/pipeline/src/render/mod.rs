//! From a pipeline and its arguments to the pods and claims that `kfpod render` prints.

mod list;
mod origins;

use std::collections::{BTreeSet, HashSet};

use kfpod_driver::k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod};
use kfpod_driver::k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kfpod_driver::{Options, Severity};
use kfpod_k8s::validate;
use kfpod_policy::{Kind, SitePolicy};
use kfpod_stock::Release;
use kfpod_types::FieldPath;

use crate::walk::{Action, Budget, Task};
use crate::{
    Arguments, Cause, ComposeOptions, Layer, Open, Origin, Pipeline, Problem, Problems, Stage,
    SystemPod, TaskClaim, TaskPod, select_tasks, without_iterations,
};

/// What to render, and how.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RenderOptions {
    /// Task paths, names or globs, in which `*` is any text and `?` any character. One that matches a
    /// DAG chooses all that is in it. None means every task.
    pub tasks: Vec<String>,
    /// Whether a value that is not known is an error.
    pub strict: bool,
    /// The namespace to write into every object.
    pub namespace: Option<String>,
    /// The operator's defaults.
    pub defaults: Options,
    /// Renders the pods that this stock release creates. Unset, they are as their author meant them.
    pub backend: Option<Release>,
    /// The site policy, whose settings go into the pods. Its conditions are left to `check`.
    pub policy: Option<SitePolicy>,
    /// Leaves out each container's command and arguments, which can be large.
    pub without_commands: bool,
    /// Keeps what [`Rendering::origin`] needs.
    pub with_origins: bool,
    /// Stops the run before the crate's own limits do.
    pub work_limit: Option<crate::WorkLimit>,
}

/// The objects of one run.
///
/// Each has the annotation [`Self::TASK`], and [`Self::UNRESOLVED`] if it holds a stand-in or lacks a setting.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Rendering {
    /// The claims that the chosen tasks make or that their pods mount, the workspace's included.
    pub claims: Vec<PersistentVolumeClaim>,
    /// A pod for each iteration of each chosen task that can run.
    pub pods: Vec<Pod>,
    /// The pods that KFP runs for its own work. They are no part of the `List`.
    pub system_pods: Vec<SystemPod>,
    /// Warnings and notes. One that repeats over a loop's iterations is here once, and so is each
    /// value that was unresolved.
    pub problems: Vec<Problem>,
    origins: Vec<Vec<(FieldPath, Origin)>>,
}

impl Rendering {
    /// The annotation that holds the path of an object's task.
    pub const TASK: &str = "kfpod/task";
    /// The annotation that lists the values which an object needs and which were not known.
    pub const UNRESOLVED: &str = "kfpod/unresolved";
}

impl Pipeline {
    /// Renders the pod of every task, with no cluster. The error holds the warnings too.
    pub fn render(
        &self,
        arguments: &Arguments,
        options: &RenderOptions,
    ) -> Result<Rendering, Problems> {
        let bad_option = |option, message: String| {
            Problems(vec![Problem::new(
                Severity::Error,
                Cause::BadOption(option),
                FieldPath::default(),
                message,
            )])
        };
        let RenderOptions {
            tasks: patterns,
            strict,
            namespace,
            defaults,
            backend,
            policy,
            without_commands,
            with_origins,
            work_limit,
        } = options.clone();
        if let Some(Err(violation)) = namespace.as_deref().map(validate::dns_label) {
            return Err(bad_option("namespace", format!("the namespace {violation}")));
        }
        let run = self.compose(
            arguments,
            ComposeOptions { backend, defaults, namespace, policy, without_commands, work_limit },
        )?;
        let paths: Vec<&str> = run.walk.tasks.iter().map(Task::path).collect();
        let chosen =
            select_tasks(&patterns, &paths).map_err(|message| bad_option("tasks", message))?;
        let chosen = run
            .walk
            .tasks
            .iter()
            .zip(chosen)
            .filter(|(task, is_chosen)| *is_chosen && !task.call.is_skipped);
        let chosen: Vec<&Task> = chosen.map(|(task, _)| task).collect();
        if !patterns.is_empty() && chosen.is_empty() {
            let message = "the chosen tasks are in a branch that these values rule out";
            return Err(bad_option("tasks", message.to_owned()));
        }

        // The chosen tasks, and every DAG and loop above them.
        let with_dags: HashSet<&str> = chosen
            .iter()
            .map(|task| task.path())
            .flat_map(|path| {
                path.match_indices(['/', '[']).map(|(end, _)| &path[..end]).chain([path])
            })
            .collect();
        let concerns_them = |problem: &&Problem| {
            let stops_every_task = problem.stage.is_some_and(|stage| stage < Stage::Driver);
            patterns.is_empty()
                || stops_every_task
                || problem.task.as_deref().is_none_or(|task| with_dags.contains(task))
        };
        let mut renderer = Renderer { strict, ..Default::default() };
        renderer.report(run.walk.problems.iter().filter(concerns_them).cloned());

        let (mut pods, mut budget) = (Vec::new(), Budget::within(options.work_limit.as_ref()));
        let (mut origins, mut of_pods) = (Vec::new(), Vec::new());
        for task in chosen.iter().filter(|task| task.action() == Action::RunPod) {
            let composed = run.pod(task, run.workflow.as_ref(), &mut budget);
            of_pods.extend(
                with_origins.then(|| origins::in_detail(task, &composed, run.workflow.is_some())),
            );
            let TaskPod { task, field, mut pod, unresolved, problems, .. } = composed;
            budget.add_overhead(8000);
            budget.check()?;
            renderer.report(problems);
            renderer.annotate(&mut pod.metadata, &task, &field, unresolved);
            pods.push(pod);
        }

        let volumes = pods
            .iter()
            .flat_map(|pod| pod.spec.iter().flat_map(|spec| spec.volumes.iter().flatten()));
        let mounted: HashSet<&String> = volumes
            .filter_map(|volume| Some(&volume.persistent_volume_claim.as_ref()?.claim_name))
            .collect();
        let is_needed = |made: &&TaskClaim| {
            made.task.as_deref().map_or(patterns.is_empty(), |task| with_dags.contains(task))
                || made.claim.metadata.name.as_ref().is_some_and(|name| mounted.contains(name))
        };
        let mut claims = Vec::new();
        for made in run.claims.iter().filter(|made| !made.is_skipped).filter(is_needed) {
            let TaskClaim { task, field, mut claim, unresolved, problems, .. } = made.clone();
            renderer.report(problems);
            task.inspect(|task| renderer.annotate(&mut claim.metadata, task, &field, unresolved));
            claims.push(claim);
            origins.extend(with_origins.then(|| {
                vec![(FieldPath::default().field("spec"), Origin::new(Layer::Container, field))]
            }));
        }
        origins.extend(of_pods);

        let mut problems = renderer.problems;
        let is_error = |problem: &Problem| problem.severity == Severity::Error;
        if problems
            .iter()
            .any(|problem| is_error(problem) && !matches!(problem.cause, Cause::Open(_)))
        {
            // What is broken got a stand-in so that the walk could go on. Its error says it all.
            problems.retain(|problem| !matches!(problem.cause, Cause::Open(Open::Other(_))));
        }
        if problems.iter().any(is_error) {
            Err(Problems(problems))
        } else {
            Ok(Rendering { claims, pods, system_pods: run.system_pods(), problems, origins })
        }
    }
}

#[derive(Default)]
struct Renderer {
    strict: bool,
    problems: Vec<Problem>,
    /// For each field of each task, the first iteration that had a problem of this kind there.
    first_iterations: std::collections::HashMap<(Option<String>, FieldPath, Cause), Option<String>>,
    unresolved: BTreeSet<Open>,
    /// What has been said of the policy's rules that are left out.
    left_out: HashSet<String>,
}

impl Renderer {
    fn annotate(
        &mut self,
        metadata: &mut ObjectMeta,
        task: &str,
        field: &FieldPath,
        unresolved: BTreeSet<Open>,
    ) {
        let annotations = metadata.annotations.get_or_insert_default();
        annotations.insert(Rendering::TASK.to_owned(), task.to_owned());
        if !unresolved.is_empty() {
            let names: Vec<String> = unresolved.iter().map(Open::to_string).collect();
            annotations.insert(Rendering::UNRESOLVED.to_owned(), names.join(", "));
        }
        for value in unresolved {
            // One flag gives an output of every iteration.
            let value = match value {
                Open::Output { task, key } => Open::Output { task: without_iterations(&task), key },
                other => other,
            };
            if self.unresolved.insert(value.clone()) {
                let severity = if self.strict { Severity::Error } else { Severity::Warning };
                let message = format!("{value} is not known before the run");
                self.problems.push(
                    Problem::new(severity, Cause::Open(value), field.clone(), message)
                        .of_task(task),
                );
            }
        }
    }

    fn report(&mut self, problems: impl IntoIterator<Item = Problem>) {
        for mut problem in problems {
            if let Cause::Policy(violation) = &problem.cause {
                if let Some(rule) = &violation.rule {
                    problem.message = format!("policy/{rule}: {}", problem.message);
                }
                match violation.kind {
                    Kind::Setting => {}
                    Kind::LeftOut if self.left_out.insert(problem.message.clone()) => {
                        problem.severity = Severity::Warning
                    }
                    _ => continue,
                }
            }
            let key = (
                problem.task.as_deref().map(without_iterations),
                problem.path.clone(),
                problem.cause.clone(),
            );
            let is_first =
                *self.first_iterations.entry(key).or_insert_with(|| problem.task.clone())
                    == problem.task;
            if is_first && self.problems.last() != Some(&problem) {
                self.problems.push(problem);
            }
        }
    }
}
