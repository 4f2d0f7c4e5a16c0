//! A working copy of a pipeline's components, which records each change as an edit of the file.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, HashSet};

use kfpod_document::{Fault, codec};
use kfpod_pipeline::Pipeline;
use kfpod_spec::{Edit, paths};
use kfpod_types::ml_pipelines::component_inputs_spec::ParameterSpec;
use kfpod_types::ml_pipelines::component_spec::Implementation;
use kfpod_types::ml_pipelines::{ComponentSpec, PipelineTaskSpec};
use kfpod_types::prost::Name;
use kfpod_types::{FieldPath, InputParameterSpec, KubernetesExecutorConfig};

use crate::difference;
use crate::names::free_name_from;

/// A component's name. The root has none.
pub(super) type Dag = Option<String>;

pub(super) struct Graph<'p> {
    components: BTreeMap<Dag, Cow<'p, ComponentSpec>>,
    /// How many tasks call each component.
    callers: HashMap<String, usize>,
    /// How many components run each executor.
    runners: HashMap<String, usize>,
    /// The number of the last copy of each component and of each executor, where the search for a
    /// free name goes on.
    component_numbers: HashMap<String, u64>,
    executor_numbers: HashMap<String, u64>,
    /// For the tasks of a DAG that [`Self::waits_for`] was asked about, all that they wait for.
    upstream: RefCell<HashMap<Dag, HashMap<String, HashSet<String>>>>,
    edits: Vec<Edit>,
}

impl<'p> Graph<'p> {
    pub(super) fn of(pipeline: &'p Pipeline) -> Self {
        let mut graph = Self {
            components: BTreeMap::new(),
            callers: HashMap::new(),
            runners: pipeline
                .executors()
                .keys()
                .chain(pipeline.configs().keys())
                .map(|label| (label.to_owned(), 0))
                .collect(),
            component_numbers: HashMap::new(),
            executor_numbers: HashMap::new(),
            upstream: RefCell::default(),
            edits: Vec::new(),
        };
        pipeline.components().for_each(|(name, component)| {
            graph.insert(name.map(str::to_owned), Cow::Borrowed(component))
        });
        graph
    }

    pub(super) fn into_edits(self) -> Vec<Edit> {
        self.edits
    }

    pub(super) fn component(&self, name: &Dag) -> Option<&ComponentSpec> {
        self.components.get(name).map(Cow::as_ref)
    }

    pub(super) fn task(&self, dag: &Dag, name: &str) -> Option<&PipelineTaskSpec> {
        match &self.component(dag)?.implementation {
            Some(Implementation::Dag(dag)) => dag.tasks.get(name),
            _ => None,
        }
    }

    pub(super) fn callee(&self, dag: &Dag, task: &str) -> Dag {
        Some(self.task(dag, task)?.component_ref.as_ref()?.name.clone())
    }

    /// Whether `task` is `other`, or starts only after it.
    pub(super) fn waits_for(&self, dag: &Dag, task: &str, other: &str) -> bool {
        let search = || {
            let (mut seen, mut pending) = (HashSet::new(), vec![task]);
            while let Some(task) = pending.pop() {
                if seen.insert(task.to_owned()) {
                    pending.extend(
                        self.task(dag, task).into_iter().flat_map(PipelineTaskSpec::upstream_tasks),
                    );
                }
            }
            seen
        };
        let mut upstream = self.upstream.borrow_mut();
        upstream
            .entry(dag.clone())
            .or_default()
            .entry(task.to_owned())
            .or_insert_with(search)
            .contains(other)
    }

    /// Each task on a path, with the DAG that holds it.
    pub(super) fn steps<'a>(&self, path: &'a str) -> Vec<(Dag, &'a str)> {
        let mut dag = None;
        let step = |task| {
            let callee = self.callee(&dag, task);
            (std::mem::replace(&mut dag, callee), task)
        };
        path.split('/').map(step).collect()
    }

    /// Copies what the task at `path` shares with any other, and returns its own executor.
    pub(super) fn unshare(&mut self, path: &str, executor: &str) -> String {
        let mut dag = None;
        for task in path.split('/') {
            let Some(mut name) = self.callee(&dag, task) else { break };
            if let Some(shared) = self
                .components
                .get(&Some(name.clone()))
                .filter(|_| self.callers.get(&name) > Some(&1))
                .cloned()
            {
                let copy = self.free_component(&name);
                self.edits
                    .push(Edit::Copy(paths::component(Some(&name)), paths::component(Some(&copy))));
                self.edits.push(Edit::Set(
                    paths::task(dag.as_deref(), task).field("componentRef").field("name"),
                    copy.as_str().into(),
                ));
                self.insert(Some(copy.clone()), shared);
                self.callers.entry(name).and_modify(|count| *count -= 1);
                self.callers.insert(copy.clone(), 1);
                self.task_mut(&dag, task).into_iter().for_each(|task| {
                    task.component_ref.get_or_insert_default().name.clone_from(&copy)
                });
                name = copy;
            }
            dag = Some(name);
        }
        if self.runners.get(executor) <= Some(&1) {
            return executor.to_owned();
        }
        let copy = self.free_executor(executor);
        self.edits.push(Edit::Copy(paths::executor(executor), paths::executor(&copy)));
        self.edits.push(Edit::CopyIfPresent(paths::config(executor), paths::config(&copy)));
        self.edits.push(Edit::Set(
            paths::component(dag.as_deref()).field("executorLabel"),
            copy.as_str().into(),
        ));
        self.components.entry(dag).or_default().to_mut().implementation =
            Some(Implementation::ExecutorLabel(copy.clone()));
        self.runners.entry(executor.to_owned()).and_modify(|count| *count -= 1);
        self.runners.insert(copy.clone(), 1);
        copy
    }

    pub(super) fn set_config(
        &mut self,
        executor: &str,
        before: &KubernetesExecutorConfig,
        after: &KubernetesExecutorConfig,
    ) -> Result<(), Fault> {
        difference::edits(
            &paths::config(executor),
            &codec::to_json(before)?,
            codec::to_json(after)?,
            &mut self.edits,
        );
        Ok(())
    }

    /// Has a task pass a value to its DAG, under a new input of that DAG.
    pub(super) fn forward(
        &mut self,
        dag: &Dag,
        task: &str,
        name: &str,
        value: &InputParameterSpec,
        input: &ParameterSpec,
    ) -> Result<(), Fault> {
        let callee = self.callee(dag, task);
        self.set(paths::argument(dag.as_deref(), task, name), value)?;
        self.set(paths::input(callee.as_deref(), name), input)?;
        self.task_mut(dag, task).into_iter().for_each(|task| {
            _ = task
                .inputs
                .get_or_insert_default()
                .parameters
                .insert(name.to_owned(), value.clone())
        });
        self.components
            .entry(callee)
            .or_default()
            .to_mut()
            .input_definitions
            .get_or_insert_default()
            .parameters
            .insert(name.to_owned(), input.clone());
        Ok(())
    }

    pub(super) fn depend(&mut self, dag: &Dag, task: &str, needed: &str) {
        if let Some(known) = self.upstream.get_mut().get_mut(dag) {
            known.retain(|_, upstream| !upstream.contains(task));
        }
        let Some(spec) = self
            .task_mut(dag, task)
            .filter(|spec| !spec.dependent_tasks.iter().any(|other| other == needed))
        else {
            return;
        };
        let path = paths::task(dag.as_deref(), task)
            .field("dependentTasks")
            .index(spec.dependent_tasks.len());
        spec.dependent_tasks.push(needed.to_owned());
        self.edits.push(Edit::Set(path, needed.into()));
    }

    /// Adds a task to the root, with a component and an executor of its own.
    pub(super) fn add_task(
        &mut self,
        name: &str,
        mut task: PipelineTaskSpec,
        mut component: ComponentSpec,
        image: &str,
    ) -> Result<(), Fault> {
        let (component_name, executor) = (
            self.free_component(&format!("comp-{name}")),
            self.free_executor(&format!("exec-{name}")),
        );
        task.component_ref.get_or_insert_default().name.clone_from(&component_name);
        component.implementation = Some(Implementation::ExecutorLabel(executor.clone()));
        self.set(paths::task(None, name), &task)?;
        self.set(paths::component(Some(&component_name)), &component)?;
        self.edits.push(Edit::Set(
            paths::executor(&executor).field("container").field("image"),
            image.into(),
        ));
        Ok(())
    }

    fn set(&mut self, path: FieldPath, message: &impl Name) -> Result<(), Fault> {
        self.edits.push(Edit::Set(path, codec::to_json(message)?));
        Ok(())
    }

    fn insert(&mut self, name: Dag, component: Cow<'p, ComponentSpec>) {
        match &component.implementation {
            Some(Implementation::Dag(dag)) => {
                let callees = dag.tasks.values().filter_map(|task| task.component_ref.as_ref());
                callees
                    .for_each(|callee| *self.callers.entry(callee.name.clone()).or_default() += 1);
            }
            Some(Implementation::ExecutorLabel(label)) => {
                *self.runners.entry(label.clone()).or_default() += 1
            }
            None => {}
        }
        self.components.insert(name, component);
    }

    fn task_mut(&mut self, dag: &Dag, name: &str) -> Option<&mut PipelineTaskSpec> {
        match &mut self.components.get_mut(dag)?.to_mut().implementation {
            Some(Implementation::Dag(dag)) => dag.tasks.get_mut(name),
            _ => None,
        }
    }

    fn free_component(&mut self, name: &str) -> String {
        let number = self.component_numbers.entry(name.to_owned()).or_insert(1);
        free_name_from(name, number, |name| self.components.contains_key(&Some(name.to_owned())))
    }

    fn free_executor(&mut self, label: &str) -> String {
        let number = self.executor_numbers.entry(label.to_owned()).or_insert(1);
        free_name_from(label, number, |label| self.runners.contains_key(label))
    }
}
