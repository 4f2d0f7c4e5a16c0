//! A composed pod or claim, and where its fields came from.

use std::collections::BTreeSet;

use kfpod_driver::MAIN;
use kfpod_driver::k8s_openapi::api::core::v1::{Container, PersistentVolumeClaim, Pod};
use kfpod_spec::TaskPath;
use kfpod_types::FieldPath;

use crate::{Problem, Unresolved};

/// The pod of one iteration of one task.
#[derive(Clone, Debug, PartialEq)]
pub struct TaskPod {
    /// Its task.
    pub task: TaskPath,
    /// The task's field in the pipeline.
    pub field: FieldPath,
    /// The pod. It lacks each setting that has an error.
    pub pod: Pod,
    /// The values that it needs, and that are known only at run time.
    pub unresolved: BTreeSet<Unresolved>,
    /// Its errors, warnings and notes.
    pub problems: Vec<Problem>,
    /// It is in a branch that is known not to run, or in a loop over no items. The values that
    /// come into such a branch count as unknown.
    pub is_skipped: bool,
    /// Other iterations of the task can run at the same time.
    pub is_parallel: bool,
    /// The index of each rule of the site policy that is for this pod.
    pub policy_rules: Vec<usize>,
    pub(crate) origins: Vec<(FieldPath, Origin)>,
}

impl TaskPod {
    /// Where a field of the pod, such as `spec.tolerations[0].key`, has its value from.
    pub fn origin(&self, field: &FieldPath) -> Origin {
        origin_in(&self.origins, field)
    }

    /// The container that runs the task's command, and its field in the pod.
    pub fn main(&self) -> Option<(FieldPath, &Container)> {
        let mut containers = self.pod.spec.as_ref()?.containers.iter().enumerate();
        let (index, main) = containers.find(|(_, container)| container.name == MAIN)?;
        Some((container_field(index), main))
    }
}

pub(crate) fn origin_in(origins: &[(FieldPath, Origin)], field: &FieldPath) -> Origin {
    let above = origins.iter().filter(|(path, _)| field.segments().starts_with(path.segments()));
    // Of equal paths this is the last, which the later layer wrote.
    let nearest = above.max_by_key(|(path, _)| path.segments().len());
    nearest.map_or_else(
        || Origin::new(Layer::Backend, FieldPath::default()),
        |(_, origin)| origin.clone(),
    )
}

pub(crate) fn container_field(index: usize) -> FieldPath {
    FieldPath::default().field("spec").field("containers").index(index)
}

/// A part of a pod's description. They are applied in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Layer {
    /// The backend's own pod.
    Backend,
    /// The task's container spec: its image, command, resources and variables.
    Container,
    /// The task's `KubernetesExecutorConfig`.
    Config,
    /// The operator's defaults, and those of the namespace's LimitRanges.
    Defaults,
    /// The annotations `kfpod/config` and `kfpod/extras`, which kfpod's webhook applies.
    Annotation,
    /// The site policy.
    Policy,
}

/// Where a field of a pod has its value from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    /// The layer that wrote it.
    pub layer: Layer,
    /// The setting's field in the pipeline. It is empty for the backend and the defaults, and is
    /// the task's for the policy.
    pub path: FieldPath,
    /// The setting's field in the site policy, such as `rules[1].set.tolerations[0]`.
    pub in_policy: Option<FieldPath>,
    /// Where the value is written, if that is elsewhere: an input's default, or a constant.
    pub value: Option<FieldPath>,
    /// The input of the pipeline for which the run was given the value. Only a rendering with
    /// origins fills this in.
    pub given_for: Option<String>,
    /// The setting holds a stand-in for something that is known only at run time.
    pub has_stand_in: bool,
}

impl Origin {
    pub(crate) fn new(layer: Layer, path: FieldPath) -> Self {
        Self { layer, path, in_policy: None, value: None, given_for: None, has_stand_in: false }
    }
}

/// A claim that a run makes.
#[derive(Clone, Debug, PartialEq)]
pub struct TaskClaim {
    /// The path of its task. The workspace has none.
    pub task: Option<TaskPath>,
    /// The field of that task, or of the workspace.
    pub field: FieldPath,
    /// The claim.
    pub claim: PersistentVolumeClaim,
    /// The values that it needs, and that are known only at run time.
    pub unresolved: BTreeSet<Unresolved>,
    /// Its errors, warnings and notes.
    pub problems: Vec<Problem>,
    /// Its task is known not to run.
    pub is_skipped: bool,
}
