//! Gives a component's inputs their values, for one call.

use kfpod_driver::{Code, Resolved, Values};
use kfpod_spec::paths;
use kfpod_types::ml_pipelines::component_inputs_spec::ParameterSpec;
use kfpod_types::ml_pipelines::parameter_type::ParameterTypeEnum as Type;
use kfpod_types::ml_pipelines::task_inputs_spec::input_artifact_spec::Kind;
use kfpod_types::{FieldPath, InputParameterSpec};
use serde_json::Value;

use super::scope::{Artifact, Bindings, Bound, Scope};
use super::{Call, Walker};
use crate::{Argument, Problem, Unresolved};

impl<'p> Walker<'_, 'p> {
    /// The pipeline's own inputs.
    pub(super) fn root_inputs(&mut self, call: &Call<'p>) -> Bindings<'p> {
        let mut inputs = Bindings::default();
        let Some(declared) = &call.component.input_definitions else { return inputs };
        for (name, input) in &declared.parameters {
            let given = self.arguments.inputs.get(name).cloned().map(|value| {
                if !self.semantics.passes_text {
                    return value.into();
                }
                Bound { origin: None, ..self.fill(call, value, paths::input(None, name), None) }
            });
            let given = given.map(|bound| Bound { given_for: Some(name.as_str().into()), ..bound });
            let bound = given.or_else(|| self.default(call, name, input));
            inputs.parameters.insert(
                name,
                bound.unwrap_or_else(|| Unresolved::Input(name.clone()).unknown().into()),
            );
        }
        inputs.artifacts = declared
            .artifacts
            .iter()
            .filter(|(_, input)| !input.is_optional)
            .map(|(name, _)| (name.as_str(), Artifact::default()))
            .collect();
        inputs
    }

    /// What the task passes, whether or not its component declares it.
    pub(super) fn passed(&mut self, scope: &Scope<'p>, call: &Call<'p>) -> Bindings<'p> {
        let mut passed = Bindings::default();
        let Some(arguments) = call.spec.and_then(|spec| spec.inputs.as_ref()) else {
            return passed;
        };
        // A constant's placeholders name the task's other inputs, so those come first.
        let (constants, references): (Vec<_>, Vec<_>) =
            arguments.parameters.iter().partition(|(_, spec)| spec.as_constant().is_some());
        for (name, spec) in references.into_iter().chain(constants) {
            let bound = self.argument(scope, call, name, spec, &passed);
            passed.parameters.insert(name, bound);
        }
        for (name, spec) in &arguments.artifacts {
            match artifact(
                self.pipeline.component(scope.dag).and_then(|dag| dag.input_definitions.as_ref()),
                scope,
                spec.kind.as_ref(),
            ) {
                Ok(None) => {}
                Ok(Some(mut found)) => {
                    let is_from_dag = matches!(spec.kind, Some(Kind::ComponentInputArtifact(_)));
                    self.backend.artifact(&mut self.log, call, name, is_from_dag, &mut found);
                    passed.artifacts.insert(name, found);
                }
                Err(reason) => {
                    let path = call.field().field("inputs").field("artifacts").key(name);
                    self.log.report(call, Problem::error(Code::BadReference, path, reason));
                    passed.artifacts.insert(name, Artifact::default());
                }
            }
        }
        passed
    }

    fn argument(
        &mut self,
        scope: &Scope<'p>,
        call: &Call<'p>,
        name: &str,
        spec: &InputParameterSpec,
        earlier: &Bindings,
    ) -> Bound {
        let path = || call.argument_field(name);
        let constant = spec.as_constant().map(|_| path().field("runtimeValue").field("constant"));
        if let Some(shared) = constant.as_ref().and_then(|path| self.written.get(path)) {
            return shared.clone();
        }
        let value = match scope.parameter(spec) {
            Ok(value) => value,
            Err(reason) => {
                self.log.report(call, Problem::error(Code::BadReference, path(), reason));
                return Bound::invalid();
            }
        };
        let declared = call.input(name);
        if let Some(path) = constant {
            // The SDK writes every number with a fraction, which is no part of what its author typed.
            let typed =
                self.typed_text(declared, &value, &path).filter(|text| !text.ends_with(".0"));
            let value = typed.map_or(value, |text| Value::from(text).into());
            return self.fill_written(
                call,
                value,
                path,
                Some((earlier, declared.map(ParameterSpec::declared_type))),
            );
        }
        let bound = match scope.bound(spec) {
            Some(whole) => Bound { value, formatted_from: Box::default(), ..whole },
            None => value.into(),
        };
        self.backend.reference(&mut self.log, call, name, bound)
    }

    /// Adds defaults, and turns what a string input gets into text.
    pub(super) fn complete(&mut self, call: &Call<'p>, mut inputs: Bindings<'p>) -> Bindings<'p> {
        for (name, input) in
            call.component.input_definitions.iter().flat_map(|declared| &declared.parameters)
        {
            let passed = inputs.parameters.remove(name.as_str());
            let is_supplied_by_backend =
                matches!(input.declared_type(), Type::TaskConfig | Type::TaskFinalStatus);
            let mut bound = match passed.clone() {
                Some(passed)
                    if passed.value != Resolved::Null
                        || input.default_value.is_none()
                        || call.passes_constant(name) =>
                {
                    passed
                }
                _ => self.default(call, name, input).unwrap_or_else(|| {
                    if !is_supplied_by_backend {
                        let message =
                            format!("the task passes nothing to the required input {name:?}");
                        self.log.report(
                            call,
                            Problem::error(Code::BadReference, call.field(), message),
                        );
                    }
                    if is_supplied_by_backend {
                        Unresolved::Other(format!("the missing input {name}")).unknown().into()
                    } else {
                        Bound::invalid()
                    }
                }),
            };
            if !is_supplied_by_backend {
                self.backend.input(&mut self.log, call, (name, input), passed.as_ref(), &mut bound);
            }
            if input.declared_type() == Type::String
                && matches!(&bound.value, Resolved::Value(value) if !value.is_string())
            {
                let text = bound.value.to_text().unwrap_or_default();
                self.log.budget.spend(text.len());
                bound.value = Value::from(text).into();
            }
            inputs.parameters.insert(name, bound);
        }
        self.backend.inputs(call, &mut inputs);
        inputs
    }

    /// `None` for a required input.
    fn default(&mut self, call: &Call<'p>, name: &str, input: &ParameterSpec) -> Option<Bound> {
        let path = paths::input(call.component_name, name);
        let Some(default) = &input.default_value else {
            return input.is_optional.then(|| Bound::written_at(Resolved::Null, path));
        };
        let path = path.field("defaultValue");
        if let Some(shared) = self.written.get(&path) {
            return Some(shared.clone());
        }
        let value = Resolved::from(default);
        let value = self
            .typed_text(Some(input), &value, &path)
            .map(|text| Value::from(text).into())
            .or_else(|| quoted_scalar(input, &value).filter(|_| !self.semantics.passes_text))
            .unwrap_or(value);
        Some(self.fill_written(call, value, path, None))
    }

    /// How an unquoted number or boolean for a string input was typed: `12.10` is not `12.1`.
    fn typed_text(
        &self,
        input: Option<&ParameterSpec>,
        value: &Resolved,
        path: &FieldPath,
    ) -> Option<&'p str> {
        let is_unquoted =
            matches!(value, Resolved::Value(value) if value.is_number() || value.is_boolean());
        if !is_unquoted || input.map(|input| input.declared_type()) != Some(Type::String) {
            return None;
        }
        self.pipeline.find(path)?.as_text()
    }
}

/// A number or boolean that was written in quotes, read as `-p` would read it.
fn quoted_scalar(input: &ParameterSpec, value: &Resolved) -> Option<Resolved> {
    let (
        Resolved::Value(value),
        declared @ (Type::NumberInteger | Type::NumberDouble | Type::Boolean),
    ) = (value, input.declared_type())
    else {
        return None;
    };
    Argument::text(value.as_str()?).read(declared).ok()
}

/// `None` for an optional one that is absent.
fn artifact(
    declared: Option<&kfpod_types::ml_pipelines::ComponentInputsSpec>,
    scope: &Scope,
    source: Option<&Kind>,
) -> Result<Option<Artifact>, String> {
    match source.ok_or("names no input or task output")? {
        Kind::ComponentInputArtifact(name) => match scope.inputs.artifacts.get(name.as_str()) {
            None if !declared.is_some_and(|declared| declared.artifacts.contains_key(name)) => {
                Err(format!("{} has no input artifact {name:?}", scope.name()))
            }
            found => Ok(found.cloned()),
        },
        Kind::TaskOutputArtifact(output) => scope.with_outputs(&output.producer_task, |outputs| {
            let (task, key) = (&output.producer_task, &output.output_artifact_key);
            outputs
                .artifacts
                .get(key.as_str())
                .cloned()
                .map(Some)
                .ok_or_else(|| format!("the task {task:?} has no output artifact {key:?}"))
        }),
    }
}
