//! What a pod does in a run.

use std::fmt;

use serde_json::Value;

use crate::pod::{LAUNCHER, V2_LABEL};
use kfpod_driver::MAIN;

/// The kind of a pod that KFP creates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Role {
    /// It runs an author's container.
    Task,
    /// It runs KFP's driver, before a task or a DAG.
    Driver,
    /// It runs a `dsl.importer`.
    Importer,
}

impl Role {
    /// Every role.
    pub fn all() -> impl Iterator<Item = Self> {
        [Self::Task, Self::Driver, Self::Importer].into_iter()
    }

    /// `task`, `driver` or `importer`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Task => "task",
            Self::Driver => "driver",
            Self::Importer => "importer",
        }
    }

    /// The role of a pod in JSON, if it is one of a KFP 2 run.
    ///
    /// It goes by the containers, which an author cannot remove. The annotation that names the role
    /// is absent from older releases, and an author can overwrite it.
    pub fn of(pod: &Value) -> Option<Self> {
        let container = |list: &str, name: &str| {
            pod["spec"][list].as_array()?.iter().find(|container| container["name"] == name)
        };
        let main = container("containers", MAIN)?;
        if container("initContainers", LAUNCHER).is_some() {
            return Some(Self::Task);
        }
        pod["metadata"]["labels"].get(V2_LABEL)?;
        let is_importer = main["args"][0] == "--executor_type";
        Some(if is_importer { Self::Importer } else { Self::Driver })
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
