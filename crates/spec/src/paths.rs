//! Field paths of a pipeline's parts. The platform spec's paths start with `platforms`, and all
//! others are the pipeline spec's.

use kfpod_types::{FieldPath, Segment};

fn top(field: &'static str) -> FieldPath {
    FieldPath::default().field(field)
}

/// A component. `None` is the root.
pub fn component(name: Option<&str>) -> FieldPath {
    name.map_or_else(|| top("root"), |name| top("components").key(name))
}

/// A task of the DAG of a component.
pub fn task(dag: Option<&str>, name: &str) -> FieldPath {
    component(dag).field("dag").field("tasks").key(name)
}

/// What a task passes to an input.
pub fn argument(dag: Option<&str>, task_name: &str, name: &str) -> FieldPath {
    task(dag, task_name).field("inputs").field("parameters").key(name)
}

/// The declaration of a component's input parameter.
pub fn input(component_name: Option<&str>, name: &str) -> FieldPath {
    component(component_name).field("inputDefinitions").field("parameters").key(name)
}

/// All executors.
pub fn executors() -> FieldPath {
    top("deploymentSpec").field("executors")
}

/// An executor.
pub fn executor(label: &str) -> FieldPath {
    executors().key(label)
}

/// An executor's container.
pub fn container(label: &str) -> FieldPath {
    executor(label).field("container")
}

/// The part of the platform spec that is for Kubernetes.
pub fn kubernetes() -> FieldPath {
    top("platforms").key("kubernetes")
}

/// An executor's Kubernetes config.
pub fn config(executor: &str) -> FieldPath {
    configs().key(executor)
}

/// The executor whose Kubernetes config holds this field.
pub fn config_label(path: &FieldPath) -> Option<&str> {
    let is_in_configs = path.segments().starts_with(configs().segments());
    match path.segments().get(4) {
        Some(Segment::Key(label)) if is_in_configs => Some(label),
        _ => None,
    }
}

fn configs() -> FieldPath {
    kubernetes().field("deploymentSpec").field("executors")
}

/// The run's workspace.
pub fn workspace() -> FieldPath {
    kubernetes().field("pipelineConfig").field("workspace")
}
