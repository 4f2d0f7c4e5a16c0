//! Changes a compiled pipeline.

pub(crate) mod claims;
mod difference;
mod graph;
mod merge;
mod save;
pub(crate) mod set;
mod validity;
mod webhook;
mod wiring;

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::Path;

use kfpod_pipeline::{Action, Arguments, Pipeline, Task, select_tasks, without_iterations};
use kfpod_types::{Fault, KubernetesExecutorConfig};

use graph::{Graph, Leaf};

use crate::Error;
use crate::config::validity::validate;

/// What happens where a task already has another value: a pull policy, a label, a variable, a
/// mount at the same path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum OnConflict {
    /// The task's own value stays.
    #[default]
    KeepOwn,
    /// The new value replaces it.
    Override,
}

/// What [`Editor::attach`] or [`Editor::set`] did to one task.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change {
    /// The task's path, without iterations.
    pub task: String,
    /// False if it had all that it could be given.
    pub is_changed: bool,
    /// The secrets that it did not have before, each by its name or by what will name it.
    pub new_secrets: Vec<String>,
    /// The settings where it kept a value of its own.
    pub kept: Vec<String>,
    /// It had required node affinity, and got more. The terms are alternatives, so it can now run
    /// on nodes where it could not.
    pub widens_affinity: bool,
    /// It changed, but got nothing new from the config: its own settings are written in another way.
    pub is_respelt: bool,
    /// It hands the webhook other settings than before.
    pub hands_to_webhook: bool,
}

/// A compiled pipeline that is being changed. What a change does not touch stays as it was, down to
/// comments and the archive around the file.
#[derive(Debug)]
pub struct Editor {
    bytes: Vec<u8>,
    pipeline: Pipeline,
}

impl Editor {
    /// Reads a file in any form that [`Pipeline::read`] takes. A binary one cannot be changed.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::from_bytes(fs::read(path)?)
    }

    /// Like [`Self::load`], from memory.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Result<Self, Error> {
        let bytes = bytes.into();
        Ok(Self { pipeline: Pipeline::read(&bytes)?, bytes })
    }

    /// The pipeline as it is now.
    pub fn pipeline(&self) -> &Pipeline {
        &self.pipeline
    }

    /// The file as it is now.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Writes the file in a single step. One that exists keeps its permissions.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        Ok(save::replace(path.as_ref(), &self.bytes)?)
    }

    /// Adds a config to the tasks with these paths, names or globs, or to all that run a pod
    /// if there are none. Doing it again changes nothing.
    ///
    /// Lists gain the items that they lack. A reference in the config names an input of the pipeline,
    /// or a task by its path, and is wired down to each task. Tasks that share an executor with the
    /// chosen ones do not change.
    pub fn attach(
        &mut self,
        tasks: &[&str],
        config: &KubernetesExecutorConfig,
        on_conflict: OnConflict,
    ) -> Result<Vec<Change>, Error> {
        let (edited, changes) = self.attached(tasks, config, on_conflict)?;
        self.replace_by(edited);
        Ok(changes)
    }

    fn attached(
        &self,
        tasks: &[impl AsRef<str>],
        config: &KubernetesExecutorConfig,
        on_conflict: OnConflict,
    ) -> Result<(Option<Self>, Vec<Change>), Error> {
        validate(config)?;
        let leaves: Vec<Leaf> = self.pod_tasks()?.iter().map(Leaf::of).collect();
        let paths: Vec<&str> = leaves.iter().map(|leaf| leaf.path.as_str()).collect();
        let chosen = select_tasks(tasks, &paths).map_err(Error::Task)?;
        let unchosen: HashSet<&str> = leaves
            .iter()
            .zip(&chosen)
            .filter(|(_, is_chosen)| !**is_chosen)
            .map(|(leaf, _)| leaf.executor.as_str())
            .collect();

        let mut graph = Graph::of(&self.pipeline);
        let (mut changes, mut refusals) = (Vec::new(), Vec::new());
        for (leaf, _) in leaves.iter().zip(&chosen).filter(|(_, is_chosen)| **is_chosen) {
            let plan = match wiring::plan(&graph, &leaf.path, config) {
                Ok(plan) => plan,
                Err(reason) => {
                    refusals.push((leaf.path.clone(), reason));
                    continue;
                }
            };
            let (merged, change) = merge::merge(leaf, &plan.config, on_conflict);
            if change.is_changed {
                // A reference is spelt for the DAG around one task, so tasks with references cannot share.
                let needs_its_own =
                    plan.has_references || unchosen.contains(leaf.executor.as_str());
                let executor = if needs_its_own {
                    graph.unshare(&leaf.path, &leaf.executor)
                } else {
                    leaf.executor.clone()
                };
                plan.wire(&mut graph, &leaf.path, &merged)?;
                graph.set_config(&executor, &leaf.config, &merged)?;
            }
            changes.push(change);
        }
        if !refusals.is_empty() {
            return Err(Error::Attach(refusals));
        }
        Ok((self.checked(graph)?, changes))
    }

    /// Lets `edit` change each executor's config as it is written, with no wiring and no checks. It
    /// gets the tasks that use the config.
    fn with_configs(
        &self,
        mut edit: impl FnMut(&[Task], &mut KubernetesExecutorConfig),
    ) -> Result<Option<Self>, Error> {
        let mut users: BTreeMap<&str, Vec<Task>> = BTreeMap::new();
        for task in self.pod_tasks()? {
            users.entry(task.executor()).or_default().push(task);
        }
        let mut graph = Graph::of(&self.pipeline);
        for (executor, _, config) in self.pipeline.configs() {
            let mut edited = config.clone();
            edit(&users.remove(executor).unwrap_or_default(), &mut edited);
            if edited != *config {
                graph.set_config(executor, config, &edited)?;
            }
        }
        self.edited(graph)
    }

    /// The pipeline after the graph's edits, or `None` if it has none.
    fn edited(&self, graph: Graph) -> Result<Option<Self>, Error> {
        let edits = graph.into_edits();
        if edits.is_empty() {
            return Ok(None);
        }
        Self::from_bytes(self.pipeline.rewrite(&self.bytes, &edits)?).map(Some)
    }

    fn replace_by(&mut self, edited: Option<Self>) {
        if let Some(edited) = edited {
            *self = edited;
        }
    }

    fn tasks(&self) -> Result<Vec<Task<'_>>, Error> {
        let walk = self.pipeline.walk(&Arguments::default());
        Ok(walk.map_err(|problems| Fault::new(problems.to_string()))?.tasks)
    }

    /// The tasks that run a pod, with one iteration of each.
    fn pod_tasks(&self) -> Result<Vec<Task<'_>>, Error> {
        let (mut tasks, mut seen) = (self.tasks()?, HashSet::new());
        tasks.retain(|task| {
            task.action() == Action::RunPod && seen.insert(without_iterations(task.path()))
        });
        Ok(tasks)
    }
}
