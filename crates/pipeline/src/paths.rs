//! Field paths of a pipeline's parts. The platform spec's paths start with `platforms`, and all
//! others are the pipeline spec's.

use kfpod_types::FieldPath;

fn top(field: &'static str) -> FieldPath {
    FieldPath::default().field(field)
}

/// `None` is the root component.
pub(crate) fn component(name: Option<&str>) -> FieldPath {
    name.map_or_else(|| top("root"), |name| top("components").key(name))
}

pub(crate) fn task(dag: Option<&str>, name: &str) -> FieldPath {
    component(dag).field("dag").field("tasks").key(name)
}

pub(crate) fn argument(dag: Option<&str>, task_name: &str, name: &str) -> FieldPath {
    task(dag, task_name).field("inputs").field("parameters").key(name)
}

pub(crate) fn input(component_name: Option<&str>, name: &str) -> FieldPath {
    component(component_name).field("inputDefinitions").field("parameters").key(name)
}

pub(crate) fn container(executor: &str) -> FieldPath {
    top("deploymentSpec").field("executors").key(executor).field("container")
}

pub(crate) fn kubernetes() -> FieldPath {
    top("platforms").key("kubernetes")
}

pub(crate) fn config(executor: &str) -> FieldPath {
    kubernetes().field("deploymentSpec").field("executors").key(executor)
}

pub(crate) fn workspace() -> FieldPath {
    kubernetes().field("pipelineConfig").field("workspace")
}
