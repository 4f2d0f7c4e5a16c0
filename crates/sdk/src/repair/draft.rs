//! A working copy of a pipeline. Repairs change its tasks, inputs, containers and configs, and never
//! add or remove one, so every task keeps its path.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt;

use kfpod_document::{Fault, codec};
use kfpod_spec::{Edit, Spec, TaskKind, TaskPath, paths};
use kfpod_stock::{Feature, Release};
use kfpod_types::ml_pipelines::component_inputs_spec::ParameterSpec;
use kfpod_types::ml_pipelines::pipeline_deployment_config::PipelineContainerSpec;
use kfpod_types::ml_pipelines::{ComponentInputsSpec, PipelineTaskSpec};
use kfpod_types::prost::Name;
use kfpod_types::{FieldPath, InputParameterSpec, KubernetesExecutorConfig};

use super::texts::inputs_of_config;
use crate::difference;

/// What the SDK puts before the name of a value that it forwards. No component takes such an input.
pub(super) const CHANNEL: &str = "pipelinechannel--";

/// A component's name. The root has none.
pub(super) type Component<'p> = Option<&'p str>;
/// A position in [`Draft::tasks`].
pub(super) type TaskId = usize;

/// One change that [`Editor::fix`](crate::Editor::fix) made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repair {
    /// The task, without iterations.
    pub task: TaskPath,
    /// What was changed, for people.
    pub change: String,
}

impl fmt::Display for Repair {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.task, self.change)
    }
}

pub(super) struct Task<'p> {
    pub(super) dag: Component<'p>,
    pub(super) name: &'p str,
    pub(super) kind: TaskKind,
    pub(super) callee: Component<'p>,
    /// The executor, if it runs a pod.
    pub(super) executor: Option<&'p str>,
    pub(super) spec: Cow<'p, PipelineTaskSpec>,
}

impl Task<'_> {
    pub(super) fn arguments(&self) -> impl Iterator<Item = (&String, &InputParameterSpec)> {
        self.spec.inputs.iter().flat_map(|inputs| &inputs.parameters)
    }

    pub(super) fn argument(&self, name: &str) -> Option<&InputParameterSpec> {
        self.spec.inputs.as_ref()?.parameters.get(name)
    }

    fn arguments_mut(&mut self) -> &mut BTreeMap<String, InputParameterSpec> {
        &mut self.spec.to_mut().inputs.get_or_insert_default().parameters
    }
}

pub(super) struct Draft<'p> {
    pub(super) original: &'p Spec,
    pub(super) releases: Vec<Release>,
    /// Those that the root reaches, with the tasks of inner DAGs first.
    pub(super) tasks: Vec<Task<'p>>,
    pub(super) containers: BTreeMap<&'p str, Cow<'p, PipelineContainerSpec>>,
    pub(super) configs: BTreeMap<&'p str, Cow<'p, KubernetesExecutorConfig>>,
    pub(super) repairs: Vec<Repair>,
    inputs: BTreeMap<Component<'p>, Cow<'p, ComponentInputsSpec>>,
    members: HashMap<Component<'p>, Vec<TaskId>>,
    callers: HashMap<Component<'p>, Vec<TaskId>>,
    /// For each input of a DAG, every task that names it, and those that did before a repair.
    readers: HashMap<(Component<'p>, String), BTreeSet<TaskId>>,
    /// How many tasks run each executor.
    runners: HashMap<&'p str, usize>,
}

impl<'p> Draft<'p> {
    pub(super) fn of(original: &'p Spec, releases: Vec<Release>) -> Self {
        let (tasks, containers, configs, repairs, inputs, members, callers, readers, runners) =
            Default::default();
        let mut draft = Self {
            original,
            releases,
            tasks,
            containers,
            configs,
            repairs,
            inputs,
            members,
            callers,
            readers,
            runners,
        };
        for (dag, component) in original.depth_first() {
            draft.inputs.extend(
                component.input_definitions.as_ref().map(|inputs| (dag, Cow::Borrowed(inputs))),
            );
            for (name, spec) in original.dag(dag).into_iter().flat_map(|dag| &dag.tasks) {
                draft.add(dag, name, spec);
            }
        }
        draft
    }

    fn add(&mut self, dag: Component<'p>, name: &'p str, spec: &'p PipelineTaskSpec) {
        let Some(callee) = spec.component_ref.as_ref().map(|own| own.name.as_str()) else { return };
        let pod = self.original.callee(spec).and_then(|callee| self.original.pod_container(callee));
        if let Some((label, container)) = pod {
            self.containers.insert(label, Cow::Borrowed(container));
            self.configs.extend(
                self.original.configs().get(label).map(|config| (label, Cow::Borrowed(config))),
            );
            *self.runners.entry(label).or_default() += 1;
        }
        self.members.entry(dag).or_default().push(self.tasks.len());
        self.callers.entry(Some(callee)).or_default().push(self.tasks.len());
        let (kind, executor) = (self.original.kind_of(name, spec), pod.map(|(label, _)| label));
        self.tasks.push(Task {
            dag,
            name,
            kind,
            callee: Some(callee),
            executor,
            spec: Cow::Borrowed(spec),
        });
        let id = self.tasks.len() - 1;
        let mut inputs = self.config(id).map(inputs_of_config).unwrap_or_default();
        inputs.extend(
            self.tasks[id].arguments().filter_map(|(_, value)| value.as_input().map(str::to_owned)),
        );
        inputs.into_iter().for_each(|input| self.add_reader(id, input));
    }

    /// A repair calls this when it makes a config name another input.
    pub(super) fn add_reader(&mut self, task: TaskId, input: String) {
        self.readers.entry((self.tasks[task].dag, input)).or_default().insert(task);
    }

    /// The tasks of the DAG that may name its input.
    pub(super) fn readers(&self, dag: Component<'p>, input: &str) -> impl Iterator<Item = TaskId> {
        self.readers.get(&(dag, input.to_owned())).into_iter().flatten().copied()
    }

    pub(super) fn set_argument(&mut self, task: TaskId, name: String, value: InputParameterSpec) {
        if let Some(input) = value.as_input() {
            self.add_reader(task, input.to_owned());
        }
        self.tasks[task].arguments_mut().insert(name, value);
    }

    pub(super) fn remove_argument(&mut self, task: TaskId, name: &str) {
        self.tasks[task].arguments_mut().remove(name);
    }

    /// Whether some release does this.
    pub(super) fn has(&self, feature: Feature) -> bool {
        self.releases.iter().any(|release| release.has(feature))
    }

    /// Whether some release does not.
    pub(super) fn lacks(&self, feature: Feature) -> bool {
        self.releases.iter().any(|release| !release.has(feature))
    }

    pub(super) fn members(&self, dag: Component<'p>) -> &[TaskId] {
        self.members.get(&dag).map_or(&[], Vec::as_slice)
    }

    pub(super) fn callers(&self, component: Component<'p>) -> &[TaskId] {
        self.callers.get(&component).map_or(&[], Vec::as_slice)
    }

    pub(super) fn calls_dag(&self, task: TaskId) -> bool {
        self.original.dag(self.tasks[task].callee).is_some()
    }

    /// Whether no other task calls its component, which can then change with it.
    pub(super) fn is_only_caller(&self, task: TaskId) -> bool {
        self.callers(self.tasks[task].callee) == [task]
    }

    /// Its executor, if no other task runs that.
    pub(super) fn own_executor(&self, task: TaskId) -> Option<&'p str> {
        self.tasks[task].executor.filter(|label| self.runners.get(label) == Some(&1))
    }

    pub(super) fn config(&self, task: TaskId) -> Option<&KubernetesExecutorConfig> {
        self.configs.get(self.tasks[task].executor?).map(Cow::as_ref)
    }

    pub(super) fn container(&self, task: TaskId) -> Option<&PipelineContainerSpec> {
        self.containers.get(self.tasks[task].executor?).map(Cow::as_ref)
    }

    pub(super) fn inputs(&self, component: Component<'p>) -> Option<&ComponentInputsSpec> {
        self.inputs.get(&component).map(Cow::as_ref)
    }

    pub(super) fn input(&self, component: Component<'p>, name: &str) -> Option<&ParameterSpec> {
        self.inputs(component)?.parameters.get(name)
    }

    pub(super) fn inputs_mut(
        &mut self,
        component: Component<'p>,
    ) -> &mut BTreeMap<String, ParameterSpec> {
        &mut self.inputs.entry(component).or_default().to_mut().parameters
    }

    /// A name for a new argument of the task, which starts like those that the SDK forwards.
    pub(super) fn free_argument(&self, task: TaskId, name: &str) -> String {
        let task = &self.tasks[task];
        let is_taken =
            |name: &str| task.argument(name).is_some() || self.input(task.callee, name).is_some();
        crate::names::free_name(&format!("{CHANNEL}{}", name.trim_start_matches(CHANNEL)), is_taken)
    }

    pub(super) fn report(&mut self, task: TaskId, change: impl Into<String>) {
        let above = |task: &TaskId| self.callers(self.tasks[*task].dag).first().copied();
        let steps: Vec<TaskId> = std::iter::successors(Some(task), above).collect();
        let task = steps
            .iter()
            .rev()
            .fold(TaskPath::default(), |path, step| path.child(self.tasks[*step].name));
        self.repairs.push(Repair { task, change: change.into() });
    }

    /// The smallest edits that bring the file up to date.
    pub(super) fn edits(&self) -> Result<Vec<Edit>, Fault> {
        let (spec, mut edits) = (self.original, Vec::new());
        for Task { dag, name, spec: task, .. } in &self.tasks {
            let before = spec.dag(*dag).and_then(|dag| dag.tasks.get(*name));
            changes(|| paths::task(*dag, name), before, task, &mut edits)?;
        }
        for (name, inputs) in &self.inputs {
            let before = spec.component(*name).and_then(|own| own.input_definitions.as_ref());
            changes(
                || paths::component(*name).field("inputDefinitions"),
                before,
                inputs,
                &mut edits,
            )?;
        }
        for (label, container) in &self.containers {
            changes(|| paths::container(label), spec.container(label), container, &mut edits)?;
        }
        for (label, config) in &self.configs {
            changes(|| paths::config(label), spec.configs().get(*label), config, &mut edits)?;
        }
        Ok(edits)
    }
}

#[allow(clippy::ptr_arg, reason = "only an owned message can have changed")]
fn changes<M: Name + Clone>(
    path: impl Fn() -> FieldPath,
    before: Option<&M>,
    after: &Cow<M>,
    edits: &mut Vec<Edit>,
) -> Result<(), Fault> {
    if let Cow::Owned(after) = after {
        let before = before.map(codec::to_json).transpose()?.unwrap_or_default();
        difference::edits(&path(), &before, codec::to_json(after)?, edits);
    }
    Ok(())
}
