//! Carries a pipeline's input or a task's output down to the DAG around a task.

use kfpod_document::Fault;
use kfpod_types::kfp_kubernetes::pvc_mount::PvcReference;
use kfpod_types::ml_pipelines::PipelineTaskSpec;
use kfpod_types::ml_pipelines::component_inputs_spec::ParameterSpec;
use kfpod_types::ml_pipelines::task_inputs_spec::input_parameter_spec::{
    Kind, TaskOutputParameterSpec,
};
use kfpod_types::{InputParameterSpec, KubernetesExecutorConfig};

use super::graph::{Dag, Graph};
use crate::names::free_name;

/// A config as one task has to write it, and the wiring that it needs. Nothing is changed yet.
pub(super) struct Plan {
    pub(super) config: KubernetesExecutorConfig,
    pub(super) has_references: bool,
    routes: Vec<Route>,
}

/// One value's way down a task's path. Depths index the path's steps.
struct Route {
    /// What the task's DAG calls the value.
    end: InputParameterSpec,
    /// The task at this depth has to wait for the one with this name.
    dependency: Option<(usize, String)>,
    /// The task at each depth passes the value on under a new name.
    forwards: Vec<(usize, String, InputParameterSpec)>,
    declaration: ParameterSpec,
}

#[allow(deprecated)]
pub(super) fn plan(
    graph: &Graph,
    path: &str,
    config: &KubernetesExecutorConfig,
) -> Result<Plan, String> {
    let mut config = config.clone();
    for claim in &mut config.pvc_mount {
        if !matches!(claim.pvc_reference, None | Some(PvcReference::Constant(_))) {
            claim.pvc_name_parameter = claim
                .pvc_name_parameter
                .take()
                .or_else(|| claim.pvc_reference.as_ref().map(PvcReference::to_parameter));
        }
    }
    let steps = graph.steps(path);
    let mut routes = Vec::new();
    for (field, parameter) in config.parameters_mut() {
        let route = match &parameter.kind {
            Some(Kind::ComponentInputParameter(name)) => from_input(graph, &steps, name),
            Some(Kind::TaskOutputParameter(output)) => from_output(graph, &steps, output),
            _ => continue,
        };
        let route = route.map_err(|reason| format!("{field}: {reason}"))?;
        parameter.kind.clone_from(&route.end.kind);
        routes.push(route);
    }
    for claim in config.pvc_mount.iter_mut().filter(|claim| claim.pvc_reference.is_some()) {
        claim
            .pvc_name_parameter
            .iter()
            .for_each(|parameter| claim.pvc_reference = PvcReference::from_parameter(parameter));
    }
    Ok(Plan { config, has_references: !routes.is_empty(), routes })
}

impl Plan {
    /// Wires the values that `merged` came to use.
    pub(super) fn wire(
        &self,
        graph: &mut Graph,
        path: &str,
        merged: &KubernetesExecutorConfig,
    ) -> Result<(), Fault> {
        let (steps, used) = (graph.steps(path), merged.parameters());
        for route in self
            .routes
            .iter()
            .filter(|route| used.iter().any(|(_, parameter)| parameter.kind == route.end.kind))
        {
            if let Some((depth, producer)) = &route.dependency {
                graph.depend(&steps[*depth].0, steps[*depth].1, producer);
            }
            for (depth, name, value) in &route.forwards {
                graph.forward(
                    &steps[*depth].0,
                    steps[*depth].1,
                    name,
                    value,
                    &route.declaration,
                )?;
            }
        }
        Ok(())
    }
}

fn from_input(graph: &Graph, steps: &[(Dag, &str)], name: &str) -> Result<Route, String> {
    let inputs = graph
        .component(&None)
        .and_then(|root| root.input_definitions.as_ref())
        .map(|inputs| &inputs.parameters);
    let input = inputs.and_then(|inputs| inputs.get(name)).ok_or_else(|| {
        let names: Vec<&String> = inputs.into_iter().flat_map(|inputs| inputs.keys()).collect();
        format!("the pipeline has no input {name:?}; it has {names:?}")
    })?;
    let declaration = ParameterSpec {
        parameter_type: input.declared_type().into(),
        is_optional: input.is_optional,
        ..Default::default()
    };
    let route = Route {
        end: InputParameterSpec::input(name),
        dependency: None,
        forwards: Vec::new(),
        declaration,
    };
    descend(graph, steps, 0, route, name)
}

fn from_output(
    graph: &Graph,
    steps: &[(Dag, &str)],
    output: &TaskOutputParameterSpec,
) -> Result<Route, String> {
    let TaskOutputParameterSpec { producer_task: path, output_parameter_key: key } = output;
    let names: Vec<&str> = path.split('/').collect();
    let (producer, dags) = names.split_last().map_or(("", &[][..]), |(last, rest)| (*last, rest));
    if !dags
        .iter()
        .copied()
        .eq(steps.iter().take(dags.len().min(steps.len() - 1)).map(|(_, task)| *task))
    {
        return Err(format!(
            "the task {path:?} is not in a DAG around this one, and an output does not leave its DAG"
        ));
    }
    // A bare name can also be that of a task further in.
    let depths = if dags.is_empty() { 0..steps.len() } else { dags.len()..dags.len() + 1 };
    let depth = depths.into_iter().find(|&depth| graph.task(&steps[depth].0, producer).is_some());
    let depth = depth.ok_or_else(|| format!("no DAG around this task has a task {path:?}"))?;
    let (dag, consumer) = &steps[depth];

    let outputs = graph
        .component(&graph.callee(dag, producer))
        .and_then(|component| component.output_definitions.as_ref());
    let declared = outputs
        .and_then(|outputs| outputs.parameters.get(key))
        .ok_or_else(|| format!("the task {path:?} has no output parameter {key:?}"))?;
    if graph.waits_for(dag, producer, consumer) {
        return Err(format!(
            "{path:?} cannot end before {consumer:?} has, so waiting for its output would make a cycle; choose other tasks"
        ));
    }
    if let Some(spec) = graph.task(dag, consumer)
        && spec.ignores_upstream_failure()
        && !spec.dependent_tasks.iter().any(|needed| needed == producer)
    {
        return Err(format!(
            "{consumer:?} also runs after a failure, when {path:?} may have no output"
        ));
    }
    let route = Route {
        end: InputParameterSpec::task_output(producer, key),
        dependency: Some((depth, producer.to_owned())),
        forwards: Vec::new(),
        declaration: ParameterSpec {
            parameter_type: declared.declared_type().into(),
            ..Default::default()
        },
    };
    descend(graph, steps, depth, route, &format!("{producer}-{key}"))
}

fn descend(
    graph: &Graph,
    steps: &[(Dag, &str)],
    from: usize,
    mut route: Route,
    channel: &str,
) -> Result<Route, String> {
    for (depth, (dag, task)) in steps.iter().enumerate().take(steps.len() - 1).skip(from) {
        let Some(spec) = graph.task(dag, task) else { continue };
        let arguments = || spec.inputs.iter().flat_map(|inputs| &inputs.parameters);
        let passed = arguments()
            .find(|(name, value)| **value == route.end && spec.list_input() != Some(name));
        let name = match passed {
            Some((name, _)) => name.clone(),
            None if is_group(task, spec) => {
                let declared = graph
                    .component(&graph.callee(dag, task))
                    .and_then(|component| component.input_definitions.as_ref());
                let is_taken = |name: &str| {
                    arguments().any(|(other, _)| other == name)
                        || declared.is_some_and(|inputs| inputs.parameters.contains_key(name))
                };
                let name = free_name(&format!("pipelinechannel--{channel}"), is_taken);
                route.forwards.push((depth, name.clone(), route.end.clone()));
                name
            }
            None => {
                return Err(format!(
                    "the inner pipeline {task:?} has no input that takes {channel:?}; add one in Python and pass the value to it"
                ));
            }
        };
        route.end = InputParameterSpec::input(name);
    }
    Ok(route)
}

/// A loop, a condition or an exit handler, whose inputs are the compiler's to choose. An inner
/// pipeline's are its author's. Only their names mark an exit handler, and the DAG around an `If` and its `Else`.
fn is_group(name: &str, spec: &PipelineTaskSpec) -> bool {
    let is_numbered =
        |kind: &&str| name.strip_prefix(kind).is_some_and(|number| number.parse::<u32>().is_ok());
    spec.iterator.is_some()
        || spec.condition().is_some()
        || ["condition-branches-", "exit-handler-"].iter().any(is_numbered)
}
