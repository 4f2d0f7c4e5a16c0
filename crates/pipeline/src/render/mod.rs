//! From a pipeline and its arguments to pods and claims.

mod claim;
mod command;
mod executor_input;
mod list;
mod notes;
mod passthrough;
mod pod;
mod resources;

use std::collections::{BTreeSet, HashSet};

use kfpod_driver::k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod};
use kfpod_driver::k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kfpod_driver::{Options, Severity, validate};
use kfpod_types::FieldPath;

use notes::Notes;

use crate::select::without_iterations;
use crate::walk::Budget;
use crate::{
    Action, Arguments, Cause, Open, Pipeline, Problem, Problems, Task, names, select_tasks,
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
    /// Warnings and notes. One that repeats over a loop's iterations is here once, and so is each
    /// value that was left open.
    pub problems: Vec<Problem>,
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
        let bad_option = |option, message| {
            Problems(vec![Problem::new(
                Severity::Error,
                Cause::BadOption(option),
                FieldPath::default(),
                message,
            )])
        };
        if let Some(Err(violation)) = options.namespace.as_deref().map(validate::dns_label) {
            return Err(bad_option("namespace", format!("the namespace {violation}")));
        }
        let walk = self.walk(arguments)?;
        let paths: Vec<&str> = walk.tasks.iter().map(Task::path).collect();
        let chosen =
            select_tasks(&options.tasks, &paths).map_err(|message| bad_option("tasks", message))?;
        let running = || {
            walk.tasks.iter().zip(chosen.iter().copied()).filter(|(task, _)| !task.is_ruled_out())
        };
        if !options.tasks.is_empty() && !running().any(|(_, is_chosen)| is_chosen) {
            return Err(bad_option(
                "tasks",
                "the chosen tasks are in a branch that these values rule out".to_owned(),
            ));
        }

        let mut renderer = Renderer::new(options);
        let chosen_paths: Vec<&str> =
            running().filter(|(_, is_chosen)| *is_chosen).map(|(task, _)| task.path()).collect();
        let concerns = |task: &String| {
            chosen_paths.iter().any(|path| {
                path.strip_prefix(task)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '[']))
            })
        };
        renderer.report(
            walk.problems
                .iter()
                .filter(|problem| {
                    options.tasks.is_empty() || problem.task.as_ref().is_none_or(concerns)
                })
                .cloned(),
        );

        let mut pods = Vec::new();
        for (task, _) in
            running().filter(|(task, is_chosen)| *is_chosen && task.action() == Action::RunPod)
        {
            pods.push(renderer.pod(task));
            renderer.budget.check()?;
        }
        let volumes = pods
            .iter()
            .flat_map(|pod| pod.spec.iter().flat_map(|spec| spec.volumes.iter().flatten()));
        let mounted: HashSet<&String> = volumes
            .filter_map(|volume| Some(&volume.persistent_volume_claim.as_ref()?.claim_name))
            .collect();

        let mut claims = Vec::new();
        if let Some((mut claim, problems)) = self
            .workspace_claim()
            .filter(|_| options.tasks.is_empty() || mounted.contains(&claim::workspace_name(self)))
        {
            claim.metadata.namespace.clone_from(&options.namespace);
            claims.push(claim);
            renderer.report(problems);
        }
        for (task, is_chosen) in running().filter(|(task, _)| task.action() == Action::CreateClaim)
        {
            if is_chosen
                || task
                    .claim_name
                    .as_ref()
                    .and_then(|name| name.to_text())
                    .is_some_and(|name| mounted.contains(&name))
            {
                claims.push(renderer.claim(task));
            }
        }

        let mut problems = renderer.problems;
        let is_fault = |problem: &Problem| {
            problem.severity == Severity::Error && !matches!(problem.cause, Cause::Open(_))
        };
        if problems.iter().any(is_fault) {
            // What is broken got a stand-in so that the walk could go on. Its error says it all.
            problems.retain(|problem| !matches!(problem.cause, Cause::Open(Open::Other(_))));
        }
        if problems.iter().any(|problem| problem.severity == Severity::Error) {
            return Err(Problems(problems));
        }
        Ok(Rendering { claims, pods, problems })
    }
}

impl Task<'_> {
    /// Renders just this task's pod, with its warnings and notes.
    pub fn pod(&self, defaults: &Options) -> Result<(Pod, Vec<Problem>), Problems> {
        let options = RenderOptions { defaults: defaults.clone(), ..Default::default() };
        let mut renderer = Renderer::new(&options);
        let pod = renderer.pod(self);
        let is_refused =
            renderer.problems.iter().any(|problem| problem.severity == Severity::Error);
        if is_refused { Err(Problems(renderer.problems)) } else { Ok((pod, renderer.problems)) }
    }
}

struct Renderer<'a> {
    options: &'a RenderOptions,
    budget: Budget,
    problems: Vec<Problem>,
    seen: HashSet<(Option<String>, FieldPath, String)>,
    open: BTreeSet<Open>,
}

impl<'a> Renderer<'a> {
    fn new(options: &'a RenderOptions) -> Self {
        Self {
            options,
            budget: Budget::default(),
            problems: Vec::new(),
            seen: HashSet::new(),
            open: BTreeSet::new(),
        }
    }

    fn pod(&mut self, task: &Task) -> Pod {
        let mut notes = Notes::new(task, &mut self.budget);
        let template = pod::pod(&mut notes, &self.options.defaults);
        let (open, problems) = (notes.take_open(), notes.problems);
        let metadata = ObjectMeta {
            name: Some(names::label(task.pipeline.name(), task.path())),
            ..template.metadata.unwrap_or_default()
        };
        Pod {
            metadata: self.finish(task, metadata, open, problems),
            spec: template.spec,
            ..Default::default()
        }
    }

    fn claim(&mut self, task: &Task) -> PersistentVolumeClaim {
        let mut notes = Notes::new(task, &mut self.budget);
        let claim = claim::created(&mut notes);
        let (open, problems) = (notes.take_open(), notes.problems);
        PersistentVolumeClaim {
            metadata: self.finish(task, claim.metadata, open, problems),
            ..claim
        }
    }

    fn finish(
        &mut self,
        task: &Task,
        mut metadata: ObjectMeta,
        open: BTreeSet<Open>,
        problems: Vec<Problem>,
    ) -> ObjectMeta {
        self.report(problems);
        metadata.namespace.clone_from(&self.options.namespace);
        let annotations = metadata.annotations.get_or_insert_default();
        annotations.insert(Rendering::TASK.to_owned(), task.path().to_owned());
        if !open.is_empty() {
            annotations.insert(
                Rendering::UNRESOLVED.to_owned(),
                open.iter().map(Open::to_string).collect::<Vec<_>>().join(", "),
            );
        }
        for value in open {
            // One flag gives an output of every iteration.
            let value = match value {
                Open::Output { task, key } => Open::Output { task: without_iterations(&task), key },
                other => other,
            };
            if self.open.insert(value.clone()) {
                let severity =
                    if self.options.strict { Severity::Error } else { Severity::Warning };
                let message = format!("{value} is not known before the run");
                self.problems.push(
                    Problem::new(severity, Cause::Open(value), task.call.field(), message)
                        .of_task(task.path()),
                );
            }
        }
        metadata
    }

    fn report(&mut self, problems: impl IntoIterator<Item = Problem>) {
        for problem in problems {
            if self.seen.insert((
                problem.task.as_deref().map(without_iterations),
                problem.path.clone(),
                problem.message.clone(),
            )) {
                self.problems.push(problem);
            }
        }
    }
}
