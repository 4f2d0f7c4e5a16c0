//! Changes a compiled pipeline.

pub(crate) mod claims;
mod difference;
mod graph;
mod merge;
mod wiring;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::io::Write;
use std::path::Path;

use kfpod_driver::k8s_openapi::api::core::v1::PodTemplateSpec;
use kfpod_driver::{Diagnostic, Options, Settings, Severity};
use kfpod_pipeline::{Action, Arguments, Pipeline, Task, select_tasks, without_iterations};
use kfpod_types::ml_pipelines::task_inputs_spec::input_parameter_spec::Kind;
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

/// What [`Editor::attach`] did to one task.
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

    /// Writes the file. One that exists is replaced in a single step, and keeps its permissions.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        // Through a symbolic link, the file is replaced and not the link.
        let Ok(path) = fs::canonicalize(&path) else { return Ok(fs::write(path, &self.bytes)?) };
        let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
        draft.write_all(&self.bytes)?;
        draft.as_file().set_permissions(fs::metadata(&path)?.permissions())?;
        draft.as_file().sync_all()?;
        draft.persist(path).map_err(|error| error.error)?;
        Ok(())
    }

    /// Adds a config to the tasks that [the patterns](select_tasks) choose, or to all that run a pod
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
        validate(config)?;
        let leaves = self.leaves()?;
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
                plan.wire(&mut graph, &leaf.path, &merged);
                graph.set_config(&executor, &leaf.config, &merged)?;
            }
            changes.push(change);
        }
        if !refusals.is_empty() {
            return Err(Error::Attach(refusals));
        }
        *self = self.checked(graph)?;
        Ok(changes)
    }

    /// Lets `edit` change each executor's config as it is written, with no wiring and no checks. It
    /// gets the paths of the tasks that use the config. Returns those of the tasks that changed.
    pub fn edit_configs(
        &mut self,
        mut edit: impl FnMut(&[String], &mut KubernetesExecutorConfig),
    ) -> Result<Vec<String>, Error> {
        let mut users: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for leaf in self.leaves()? {
            users.entry(leaf.executor).or_default().push(leaf.path);
        }
        let mut graph = Graph::of(&self.pipeline);
        let mut changed = Vec::new();
        for (executor, _, config) in self.pipeline.configs() {
            let (tasks, mut edited) = (users.remove(executor).unwrap_or_default(), config.clone());
            edit(&tasks, &mut edited);
            if edited != *config {
                graph.set_config(executor, config, &edited)?;
                changed.extend(tasks);
            }
        }
        *self = self.edited(graph)?;
        Ok(changed)
    }

    fn edited(&self, graph: Graph) -> Result<Self, Error> {
        Self::from_bytes(self.pipeline.rewrite(&self.bytes, &graph.into_edits())?)
    }

    /// The edited pipeline, unless a task's settings no longer go together.
    fn checked(&self, graph: Graph) -> Result<Self, Error> {
        let edited = self.edited(graph)?;
        let errors = edited.errors()?;
        let known = if errors.is_empty() { BTreeSet::new() } else { self.errors()? };
        let new: Vec<_> = errors.difference(&known).cloned().collect();
        if new.is_empty() { Ok(edited) } else { Err(Error::Attach(new)) }
    }

    /// What the driver refuses in each task, with the pipeline's defaults.
    fn errors(&self) -> Result<BTreeSet<(String, String)>, Error> {
        let mut errors = BTreeSet::new();
        for task in self.tasks()? {
            let mut found: Vec<String> = task
                .claim()
                .into_iter()
                .flat_map(|(_, problems)| problems)
                .map(|problem| problem.message)
                .collect();
            if let Some(config) = task.pod_config().filter(|_| task.action() == Action::RunPod) {
                let mut pod = PodTemplateSpec { spec: Some(task.base_pod().0), metadata: None };
                let refusal =
                    Settings::resolve(&config, &task).apply(&mut pod, &Options::default()).err();
                let diagnostics = refusal.into_iter().flat_map(|refusal| refusal.diagnostics);
                found.extend(
                    diagnostics
                        .filter(|diagnostic| diagnostic.severity == Severity::Error)
                        .map(|error| explain(&error, &config)),
                );
            }
            errors.extend(found.into_iter().map(|error| (without_iterations(task.path()), error)));
        }
        Ok(errors)
    }

    fn tasks(&self) -> Result<Vec<Task<'_>>, Error> {
        Ok(self
            .pipeline
            .walk(&Arguments::default())
            .map_err(|problems| Fault::new(problems.to_string()))?
            .tasks)
    }

    /// The tasks that run a pod, once each.
    fn leaves(&self) -> Result<Vec<Leaf>, Error> {
        let mut seen = HashSet::new();
        let pods = self.tasks()?.into_iter().filter(|task| task.action() == Action::RunPod);
        Ok(pods
            .filter(|task| seen.insert(without_iterations(task.path())))
            .map(|task| Leaf::of(&task))
            .collect())
    }
}

/// Says where a refused value comes from, when the config only names an input.
fn explain(error: &Diagnostic, config: &KubernetesExecutorConfig) -> String {
    let parameters = config.parameters();
    let parameter =
        parameters.iter().find(|(field, _)| error.path.segments().starts_with(field.segments()));
    match parameter.and_then(|(_, parameter)| parameter.kind.as_ref()) {
        Some(Kind::ComponentInputParameter(input)) => {
            format!(
                "{error} (the input {:?} has this value by default)",
                input.trim_start_matches("pipelinechannel--")
            )
        }
        _ => error.to_string(),
    }
}
