//! Changes a compiled pipeline.

pub(crate) mod claims;
mod extras;
mod graph;
mod merge;
mod policy;
mod save;
pub(crate) mod set;
mod validity;
mod webhook;
mod wiring;

use std::fs;
use std::path::Path;

use kfpod_document::{codec, to_yaml};
use kfpod_pipeline::{Arguments, Pipeline, Site, WorkLimit};
use kfpod_types::KubernetesExecutorConfig;
use kfpod_types::ml_pipelines::{PipelineSpec, PlatformSpec};
use serde_json::Value;

use crate::repair::{self, Repair};
use crate::{Error, SetOptions};

/// What happens where a task already has another value: a pull policy, a label, a variable, a
/// mount at the same path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OnConflict {
    /// The task's own value stays.
    #[default]
    KeepOwn,
    /// The new value replaces it.
    Override,
}

/// What [`Editor::attach`] or [`Editor::set`] did to one task.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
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
    pub is_rewritten: bool,
    /// It hands the webhook other settings than before.
    pub hands_to_webhook: bool,
}

impl Change {
    /// Adds a later change of the same task.
    fn absorb(&mut self, later: Self) {
        self.is_rewritten = (self.is_rewritten || !self.is_changed)
            && (later.is_rewritten || !later.is_changed)
            && (self.is_rewritten || later.is_rewritten);
        self.is_changed |= later.is_changed;
        self.widens_affinity |= later.widens_affinity;
        self.hands_to_webhook |= later.hands_to_webhook;
        self.new_secrets.extend(later.new_secrets);
        merge::add_missing(&mut self.kept, later.kept, Clone::clone);
    }
}

/// A compiled pipeline that is being changed. What a change does not touch stays as it was, down to
/// comments and the archive around the file.
#[derive(Debug)]
pub struct Editor {
    bytes: Vec<u8>,
    pipeline: Pipeline,
    limit: Option<WorkLimit>,
}

impl Editor {
    /// Reads a file in any form that [`Pipeline::read`] takes. A binary one cannot be changed.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::from_bytes(fs::read(path)?)
    }

    /// Like [`Self::load`], from memory.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Result<Self, Error> {
        let bytes = bytes.into();
        Ok(Self { pipeline: Pipeline::read(&bytes)?, bytes, limit: None })
    }

    /// Bounds the runs that a change composes to check itself. Once the limit is reached, each
    /// change that needs one fails.
    #[must_use]
    pub fn within(self, limit: WorkLimit) -> Self {
        Self { limit: Some(limit), ..self }
    }

    /// Takes KFP's two messages. Its file is their YAML.
    pub fn from_messages(spec: &PipelineSpec, platforms: &PlatformSpec) -> Result<Self, Error> {
        let mut documents = vec![to_yaml(&codec::to_json(spec)?)];
        if !platforms.platforms.is_empty() {
            documents.push(to_yaml(&codec::to_json(platforms)?));
        }
        Self::from_bytes(documents.join("---\n"))
    }

    /// KFP's two messages as they are now. They cannot hold fields that the schema lacks.
    pub fn to_messages(&self) -> Result<(PipelineSpec, PlatformSpec), Error> {
        Ok(self.pipeline.to_messages()?)
    }

    /// [`Pipeline::run_body`] of the pipeline as it is now.
    pub fn run_body(
        &self,
        display_name: &str,
        arguments: &Arguments,
    ) -> Result<Value, kfpod_pipeline::Error> {
        self.pipeline.run_body(display_name, arguments)
    }

    /// The pipeline as it is now.
    pub fn pipeline(&self) -> &Pipeline {
        &self.pipeline
    }

    /// The file as it is now.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Writes the file in a single step. One that exists keeps its owner, its group, its permissions,
    /// its ACL and its other extended attributes, or else stays as it is. It takes no lock.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        Ok(save::replace(path.as_ref(), &self.bytes)?)
    }

    /// Does what `kfpod fix` does: rewrites the pipeline so that the site's releases run it as its
    /// author meant it. Doing it again changes nothing.
    pub fn fix(&mut self, site: &Site) -> Result<Vec<Repair>, Error> {
        let (repairs, edits) = repair::plan(&self.pipeline, site)?;
        if !edits.is_empty() {
            let (bytes, spec) = self.pipeline.rewrite_and_read(&self.bytes, edits)?;
            (self.bytes, self.pipeline) = (bytes, spec.into());
        }
        Ok(repairs)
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
        let tasks = tasks.iter().map(ToString::to_string).collect();
        self.change(
            Some(config),
            &policy::Additions::default(),
            &SetOptions { tasks, on_conflict, ..Default::default() },
        )
        .map(|outcome| outcome.changes)
    }
}
