//! The outputs of leaves, DAGs and loops.

use kfpod_driver::{Code, Resolved, Values};
use kfpod_spec::paths;
use kfpod_types::ml_pipelines::DagSpec;
use kfpod_types::ml_pipelines::dag_outputs_spec::ParameterSelectorSpec;
use kfpod_types::ml_pipelines::dag_outputs_spec::dag_output_parameter_spec::Kind;
use serde_json::Value;

use super::scope::{Artifact, Bindings, Bound, Scope};
use super::{Call, Walker};
use crate::{Problem, Unresolved, names};

/// Every output that the component declares, as a value that is known only at run time.
pub(super) fn declared<'p>(call: &Call<'p>) -> Bindings<'p> {
    let Some(outputs) = &call.component.output_definitions else { return Bindings::default() };
    let unknown = |key: &'p String| (key.as_str(), output_of(call, key).unknown().into());
    Bindings {
        parameters: outputs.parameters.keys().map(unknown).collect(),
        artifacts: outputs.artifacts.keys().map(|key| (key.as_str(), Default::default())).collect(),
    }
}

fn output_of(call: &Call, key: &str) -> Unresolved {
    Unresolved::Output { task: call.path.clone(), key: key.to_owned() }
}

const ID_START: &str = "unresolved-id-";

/// The suffix in the stand-in for the name of a claim that KFP names with a random id.
pub(crate) fn claim_suffix(name: &str) -> Option<&str> {
    name.strip_prefix(ID_START)?.get(22..)
}

/// The name that a `CreatePVC` task gives its claim. On a backend its length matters, so an unknown
/// suffix gets a short stand-in there.
pub(super) fn claim_name(call: &Call, inputs: &Bindings, is_on_backend: bool) -> Bound {
    let given = |name| {
        inputs
            .parameters
            .get(name)
            .filter(|bound| bound.value.to_text().is_some_and(|text| !text.is_empty()))
    };
    if let Some(name) = given("pvc_name") {
        return name.clone();
    }
    let suffix = given("pvc_name_suffix");
    let text = match suffix.map(|suffix| &suffix.value) {
        Some(Resolved::Unknown(_)) if is_on_backend => "-unresolved".to_owned(),
        suffix => suffix.and_then(Resolved::to_text).unwrap_or_default(),
    };
    // As long as the UUID that KFP puts here, and different for each task.
    let stand_in = format!("{ID_START}{:022x}{text}", names::hash(&call.path));
    Bound {
        origin: suffix.and_then(|suffix| suffix.origin.clone()),
        ..output_of(call, "name").standing_in(stand_in).into()
    }
}

/// One list for each output, with an item from each iteration that produced it.
pub(super) fn collected<'p>(call: &Call<'p>, iterations: &[Bindings<'p>]) -> Bindings<'p> {
    let mut outputs = declared(call);
    for (key, output) in &mut outputs.parameters {
        let values = iterations
            .iter()
            .filter_map(|outputs| outputs.parameters.get(key))
            .filter(|bound| bound.value != Resolved::Null);
        let known = values.map(|bound| {
            if let Resolved::Value(value) = &bound.value { Some(Value::clone(value)) } else { None }
        });
        if let Some(list) = known.collect::<Option<Value>>() {
            output.value = list.into();
        }
    }
    for (key, artifact) in &mut outputs.artifacts {
        let mut parts = iterations.iter().filter_map(|outputs| outputs.artifacts.get(key));
        artifact.is_in_workspace = parts.any(|part| part.is_in_workspace);
    }
    outputs
}

impl<'p> Walker<'_, 'p> {
    pub(super) fn dag_outputs(
        &mut self,
        call: &Call<'p>,
        dag: &'p DagSpec,
        scope: &Scope<'p>,
    ) -> Bindings<'p> {
        let mut outputs = declared(call);
        let Some(sources) = &dag.outputs else { return outputs };
        for (key, source) in &sources.parameters {
            let candidates = match &source.kind {
                Some(Kind::ValueFromParameter(one)) => std::slice::from_ref(one),
                Some(Kind::ValueFromOneof(several)) => &several.parameter_selectors,
                None => continue,
            };
            let bound = one_of(scope, candidates).unwrap_or_else(|reason| {
                let path = paths::component(call.component_name)
                    .field("dag")
                    .field("outputs")
                    .field("parameters")
                    .key(key);
                self.log.report(call, Problem::error(Code::BadReference, path, reason));
                output_of(call, key).unknown().into()
            });
            let producers: Vec<_> = candidates
                .iter()
                .map(|one| (one.producer_subtask.as_str(), one.output_parameter_key.as_str()))
                .collect();
            let (deferred, route) = self.backend.dag_output(call, scope, &producers, false);
            outputs.parameters.insert(key, Bound { deferred, route, ..bound });
        }
        for (key, source) in &sources.artifacts {
            let selectors = source.artifact_selectors.iter();
            let producers: Vec<_> = selectors
                .map(|one| (one.producer_subtask.as_str(), one.output_artifact_key.as_str()))
                .collect();
            let (deferred, route) = self.backend.dag_output(call, scope, &producers, true);
            let mut artifact = Artifact { deferred, route, ..Artifact::default() };
            for (task, key) in producers {
                let found = scope
                    .with_outputs(task, |outputs| Ok(outputs.artifacts.get(key).cloned()))
                    .ok()
                    .flatten()
                    .unwrap_or_default();
                artifact.is_in_workspace |= found.is_in_workspace;
                artifact.image = artifact.image.or(found.image);
            }
            outputs.artifacts.insert(key, artifact);
        }
        outputs
    }
}

/// The value of whichever candidate runs. It is null when none does.
fn one_of(scope: &Scope, candidates: &[ParameterSelectorSpec]) -> Result<Bound, String> {
    let mut possible = Vec::new();
    for ParameterSelectorSpec { producer_subtask: task, output_parameter_key: key } in candidates {
        scope.task_output(task, key)?;
        let ended = &scope.ended;
        let producer = ended.get(task.as_str()).filter(|producer| producer.is_taken != Some(false));
        possible.extend(
            producer.and_then(|producer| producer.outputs.parameters.get(key.as_str())).cloned(),
        );
    }
    let Some(first) = possible.first() else { return Ok(Resolved::Null.into()) };
    if possible.iter().all(|other| other.value == first.value) {
        return Ok(first.clone());
    }
    let branch = Bound::from(Unresolved::Other("the branch that runs".to_owned()).unknown());
    let unknown = possible.iter().chain([&branch]).filter_map(|bound| {
        if let Resolved::Unknown(unknown) = &bound.value { Some(unknown) } else { None }
    });
    Ok(Unresolved::combine(unknown, "unresolved-one-of").into())
}
