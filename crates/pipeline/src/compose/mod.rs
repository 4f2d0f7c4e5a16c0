//! Composes each task's pod and claim from its layers. It does not know which backend it serves.

mod annotation;
pub(crate) mod claim;
mod composer;
pub(crate) mod container;
pub(crate) mod executor_input;
pub(crate) mod layers;
mod limit_range;
pub(crate) mod passthrough;
pub(crate) mod policy;
mod resources;
mod task_pod;

use crate::WorkspaceDefaults;
use std::collections::HashSet;

use kfpod_driver::k8s_openapi::api::core::v1::{Container, PersistentVolumeClaim, PodTemplateSpec};
use kfpod_driver::placeholder::Reader;
use kfpod_driver::{Options, Resolved};
use kfpod_spec::Spec;
use kfpod_types::ml_pipelines::WorkspaceConfig;
use kfpod_types::{FieldPath, KubernetesExecutorConfig};
use serde_json::Value;

pub(crate) use composer::{Composer, Filled, State};
pub use policy::SystemPod;
pub(crate) use task_pod::container_field;
pub use task_pod::{Layer, Origin, TaskClaim, TaskPod};

use self::container::ContainerLayer;
use self::passthrough::Receiver;
use crate::walk::{Backend, Task};
use crate::{Problem, Site};

/// What all pods of a run are composed with.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a, 'p> {
    pub(crate) pipeline: &'p Spec,
    pub(crate) site: &'a Site,
    pub(crate) backend: &'a dyn PodBackend<'p>,
    /// The claims that the run makes.
    pub(crate) claim_names: &'a HashSet<String>,
    /// Whether containers get their commands, which can be large. Their problems are found either way.
    pub(crate) with_commands: bool,
}

impl Context<'_, '_> {
    fn set_service_account(&self, pod: &mut PodTemplateSpec) {
        if let Some((spec, account)) = pod.spec.as_mut().zip(self.site.service_account.as_ref()) {
            spec.service_account_name = Some(account.clone());
        }
    }
}

/// The parts of a pod that depend on who runs the pipeline.
#[allow(unused_variables)]
pub(crate) trait PodBackend<'p>: Backend<'p> {
    /// The task's config, in the fields that the backend applies.
    fn config(&self, task: &Task) -> KubernetesExecutorConfig;

    /// The executor whose labels and annotations the task's pod gets, if it gets any.
    fn metadata_executor<'a>(&'a self, task: &'a Task) -> Option<&'a str>;

    /// The value of `{{expression}}` in a config.
    fn placeholder(&self, c: &Composer, expression: &str) -> Result<Option<Resolved>, String>;

    /// Fills in an image or a resource. `None` if an input in it is null.
    fn fill_value(&self, c: &mut Composer, text: &str, path: &FieldPath) -> Option<Filled>;

    /// The same for a variable's name or value.
    fn fill_variable(
        &self,
        c: &mut Composer,
        reader: Reader,
        text: &str,
        path: &dyn Fn() -> FieldPath,
    ) -> Option<Filled>;

    /// The problem of a resource at this path, if the backend does not read those that are strings.
    fn unread_resource(&self, path: FieldPath) -> Option<Problem> {
        None
    }

    /// A resource at this path is left out, because its value is not known.
    fn resource_left_out(&self, c: &mut Composer, path: FieldPath) {}

    /// Gives `main` its command and its arguments, and their origins.
    fn set_command(
        &self,
        c: &mut Composer,
        main: &mut Container,
        task_config: &Value,
    ) -> Vec<(FieldPath, Origin)>;

    /// The backend's pod, with the container spec, the config and the operator's defaults.
    fn merge(
        &self,
        c: &mut Composer,
        layer: ContainerLayer,
        config: KubernetesExecutorConfig,
        receiver: Receiver,
        defaults: &Options,
    ) -> PodTemplateSpec;

    /// The pod after the webhook.
    fn finish_pod(&self, c: &mut Composer, pod: &mut PodTemplateSpec) {}

    /// The claim of a `CreatePVC` task, as its author meant it.
    fn finish_claim(&self, c: &mut Composer, claim: &mut PersistentVolumeClaim) {}

    /// The workspace, if it gets a claim.
    fn workspace(&self, pipeline: &'p Spec) -> Option<&'p WorkspaceConfig>;

    /// The name of that claim.
    fn workspace_name(&self, pipeline: &Spec) -> String;

    /// What the backend requires of the workspace, beyond what Kubernetes does of any claim.
    fn workspace_problems(
        &self,
        workspace: &WorkspaceConfig,
        defaults: &WorkspaceDefaults,
    ) -> Vec<Problem> {
        Vec::new()
    }

    /// Whether the task's pod mounts the workspace.
    fn mounts_workspace(&self, c: &mut Composer) -> bool;
}
