//! How the driver resolves a task's inputs, where that differs from what their author meant.
//!
//! A value that the backend lacks, or has in another form, carries a deferred problem. The failure comes
//! up only where a task uses the value, and it points at the cause.

use std::sync::Arc;

use kfpod_driver::{Resolved, placeholder};
use kfpod_spec::{Spec, dag_of, paths};
use kfpod_stock::{Feature, Release};
use kfpod_types::FieldPath;
use kfpod_types::ml_pipelines::component_inputs_spec::ParameterSpec;
use kfpod_types::ml_pipelines::parameter_iterator_spec::items_spec::Kind as Items;
use kfpod_types::ml_pipelines::parameter_type::ParameterTypeEnum as Type;
use kfpod_types::ml_pipelines::{ParameterIteratorSpec, pipeline_task_spec};
use serde_json::Value;

use super::values::placeholder_feature;
use crate::stock::Workflow;
use crate::violation::{
    ChangedValue, InputType, MissingValue, NoneRefused, Placeholder, Taker, Unsupported,
};
use crate::walk::{Artifact, Bindings, Bound, Call, Log};
use crate::{Problem, Stage, Violation};

pub(super) fn in_driver(violation: impl Into<Violation>, path: FieldPath) -> Problem {
    Problem::failure(Stage::Driver, violation, path)
}

pub(crate) fn of_root<'p>(
    release: Release,
    pipeline: &Spec,
    call: &Call<'p>,
    inputs: &mut Bindings<'p>,
) {
    let Some(declared) = &call.component.input_definitions else { return };
    let feature = Feature::NoneForOmittedInputs;
    for (name, bound) in &mut inputs.parameters {
        if bound.value == Resolved::Null && !release.has(feature) {
            let problem = in_driver(MissingValue::OmittedInput, paths::input(None, name));
            bound.deferred = Some(Arc::new(problem.due_to(release, feature)));
        }
    }
    if is_component_alone(pipeline, call) {
        inputs
            .artifacts
            .extend(declared.artifacts.keys().map(|name| (name.as_str(), Artifact::default())));
        return;
    }
    for name in declared.artifacts.keys() {
        let path = paths::component(None).field("inputDefinitions").field("artifacts").key(name);
        let problem = in_driver(MissingValue::RootArtifact(name.clone()), path);
        inputs.artifacts.insert(name, Artifact::deferring(problem));
    }
}

/// The SDK compiles a component by itself as a pipeline with its name, its inputs and one task.
/// Such a file is loaded into other pipelines, which give it its artifacts. A version or a run that KFP
/// has stored is not.
fn is_component_alone(pipeline: &Spec, root: &Call) -> bool {
    let Some(dag) = dag_of(root.component).filter(|dag| dag.tasks.len() == 1) else { return false };
    dag.tasks.iter().all(|(name, task)| {
        let callee =
            task.component_ref.as_ref().and_then(|callee| pipeline.component(Some(&callee.name)));
        pipeline.name() == name
            && pipeline.record().is_none()
            && callee.is_some_and(|callee| {
                dag_of(callee).is_none()
                    && callee.input_definitions == root.component.input_definitions
            })
    })
}

/// A value that a task takes from its DAG or from another task.
pub(crate) fn reference(log: &mut Log, call: &Call, name: &str, mut bound: Bound) -> Bound {
    if bound.is_invalid || log.report_deferred(call, &mut bound.deferred) {
        return Bound::invalid();
    }
    if bound.value != Resolved::Null {
        return bound;
    }
    let origin = bound.origin.as_deref().cloned();
    let refused =
        |none: NoneRefused| in_driver(none, call.argument_field(name)).with_origin(origin);
    if !call.input(name).is_some_and(|input| input.is_optional) {
        let taker = match call.spec {
            _ if !name.starts_with("pipelinechannel--") => Taker::Input,
            Some(spec) if spec.iterator.is_some() => Taker::Loop,
            _ if dag_of(call.component).is_some() => Taker::Group,
            _ => Taker::Text,
        };
        log.report(call, refused(NoneRefused::Input(name.to_owned(), taker)));
        return Bound::invalid();
    }
    if dag_of(call.component).is_some() {
        bound.deferred = Some(Arc::new(refused(NoneRefused::InnerPipeline(name.to_owned()))));
    }
    bound
}

pub(crate) fn artifact(
    release: Release,
    log: &mut Log,
    call: &Call,
    name: &str,
    is_from_dag: bool,
    artifact: &mut Artifact,
) {
    let path = || call.field().field("inputs").field("artifacts").key(name);
    let feature = Feature::ArtifactsIntoDags;
    if !log.report_deferred(call, &mut artifact.deferred) && is_from_dag && !release.has(feature) {
        log.report(call, in_driver(Unsupported::ArtifactIntoDag, path()).due_to(release, feature));
    }
    // A loop over the list is refused, which is the one fault to report.
    let is_looped_over = matches!(
        call.spec.and_then(|spec| spec.iterator.as_ref()),
        Some(pipeline_task_spec::Iterator::ArtifactIterator(iterator))
            if iterator.items.as_ref().is_some_and(|items| items.input_artifact == name)
    );
    if artifact.route.is_collected && dag_of(call.component).is_some() && !is_looped_over {
        artifact.deferred = Some(Arc::new(Problem::loss(ChangedValue::ListCutToOne, path())));
    }
}

/// What the backend has for one of the component's inputs, after `passed` and the default have met in `bound`.
pub(crate) fn input(
    release: Release,
    log: &mut Log,
    call: &Call,
    (name, input): (&str, &ParameterSpec),
    passed: Option<&Bound>,
    bound: &mut Bound,
) {
    let is_dag = dag_of(call.component).is_some();
    match passed {
        None if is_dag && input.is_optional && !release.has(Feature::InnerDefaults) => {
            let problem =
                in_driver(MissingValue::InnerDefault(name.to_owned()), call.argument_field(name));
            bound.deferred = Some(Arc::new(problem.due_to(release, Feature::InnerDefaults)));
        }
        None => bound.is_left_out = !is_dag,
        Some(Bound { value: Resolved::Null, deferred, .. }) if !call.passes_constant(name) => {
            bound.is_left_out = !is_dag;
            bound.deferred = deferred.clone().or(bound.deferred.take());
        }
        Some(passed) => {
            let name = name.trim_start_matches("pipelinechannel--");
            if let Some(fault) = type_fault(release, (name, input), &passed.value) {
                let problem = in_driver(fault, call.argument_field(name));
                log.report(call, problem.with_origin(passed.origin.as_deref().cloned()));
                *bound = Bound::invalid();
            }
        }
    }
}

/// An optional artifact that an inner pipeline was not given is not there to be passed on.
pub(crate) fn omitted_artifacts<'p>(call: &Call<'p>, inputs: &mut Bindings<'p>) {
    let declared = call.component.input_definitions.iter();
    let of_dag = declared.filter(|_| dag_of(call.component).is_some());
    for name in of_dag.flat_map(|inputs| inputs.artifacts.keys()) {
        inputs.artifacts.entry(name).or_insert_with(|| {
            let path = call.field().field("inputs").field("artifacts").key(name);
            Artifact::deferring(in_driver(MissingValue::InnerArtifact(name.clone()), path))
        });
    }
}

/// Each iteration has a driver of its own, which starts from the loop's inputs.
pub(crate) fn iterations(
    log: &mut Log,
    call: &Call,
    iterator: &ParameterIteratorSpec,
    passed: &mut Bindings,
) {
    let inputs = call.spec.and_then(|spec| spec.inputs.as_ref());
    for (name, argument) in inputs.into_iter().flat_map(|inputs| &inputs.parameters) {
        if !argument.parameter_expression_selector.is_empty() {
            let field = name.rsplit("-subvar-").next().unwrap_or(name).to_owned();
            log.report(
                call,
                in_driver(MissingValue::ItemFieldInLoop(field), call.argument_field(name)),
            );
        }
    }
    if let Some(Items::InputParameter(name)) =
        iterator.items.as_ref().and_then(|items| items.kind.as_ref())
        && let Some(list) = passed.parameters.get_mut(name.as_str())
    {
        let path = call.field().field("parameterIterator").field("items");
        list.deferred = Some(Arc::new(in_driver(MissingValue::ListInItsLoop, path)));
    }
}

/// The problem of a placeholder that the backend leaves in a value of the file, or `None` if it is filled in.
/// `constant` is the whole text, if the value is a string constant.
pub(crate) fn unfilled(
    workflow: &Workflow,
    call: &Call,
    expression: &str,
    constant: Option<&str>,
    is_argument: bool,
    path: &FieldPath,
) -> Option<Problem> {
    let (release, text) = (workflow.release, || expression.to_owned());
    if placeholder::leaked_channel(expression).is_some() {
        return Some(Problem::loss(Placeholder::Leaked(text()), path.clone()));
    }
    let of_task = expression.strip_prefix('$')?;
    if [".inputs", ".outputs.artifacts", ".outputs.parameters"]
        .iter()
        .any(|start| of_task.starts_with(start))
    {
        // Only the launcher fills these in, and only a pod has one.
        return (!is_argument || workflow.pipeline.pod_container(call.component).is_none())
            .then(|| Problem::loss(ChangedValue::FormatStringStays, path.clone()));
    }
    let is_whole = constant.is_some_and(|text| text.len() == expression.len() + "{{}}".len());
    let feature = placeholder_feature(expression)
        .filter(|feature| is_whole || (constant.is_some() && *feature == Feature::WorkspaceMount));
    let unfilled = match (feature, placeholder_feature(expression)) {
        (Some(feature), _) if release.has(feature) => return None,
        (None, Some(_)) => Placeholder::NotWholeArgument(text()),
        _ => Placeholder::NotInRelease(text()),
    };
    Some(Problem::loss(unfilled, path.clone()).due_to(release, feature))
}

/// A string input takes any value as its JSON text, and whole numbers and fractions mix.
fn type_fault(
    release: Release,
    (name, input): (&str, &ParameterSpec),
    value: &Resolved,
) -> Option<InputType> {
    let value = match value {
        Resolved::Value(value) => &**value,
        Resolved::Null => &Value::Null,
        Resolved::Unknown(_) => return None,
    };
    let fits = match input.declared_type() {
        Type::NumberInteger | Type::NumberDouble => value.is_number(),
        Type::Boolean => value.is_boolean(),
        Type::List => value.is_array(),
        Type::Struct => value.is_object(),
        _ => true,
    };
    let shown = || value.to_string().chars().take(80).collect();
    if !fits {
        return Some(InputType::Mismatch(name.to_owned(), input.declared_type(), shown()));
    }
    let mut literals = input
        .literals
        .iter()
        .map(Resolved::from)
        .filter(|_| release.has(Feature::Literals))
        .peekable();
    let is_refused = literals.peek().is_some()
        && !literals
            .any(|literal| matches!(literal, Resolved::Value(literal) if *literal == *value));
    is_refused.then(|| InputType::NotALiteral(name.to_owned(), shown()))
}
