//! Gives a component's inputs their values, for one call.

use std::sync::Arc;

use kfpod_driver::placeholder::{self, Reader};
use kfpod_driver::{Code, Resolved, Severity, Unknown, Values};
use kfpod_types::ml_pipelines::component_inputs_spec::ParameterSpec;
use kfpod_types::ml_pipelines::parameter_type::ParameterTypeEnum as Type;
use kfpod_types::ml_pipelines::task_inputs_spec::input_artifact_spec::Kind;
use kfpod_types::{FieldPath, InputParameterSpec};
use serde_json::Value;

use super::run_values::run_value;
use super::scope::{Artifact, Bindings, Bound, Scope};
use super::{Call, Walker};
use crate::{Argument, Cause, Open, Problem, paths};

impl<'p> Walker<'_, 'p> {
    /// The pipeline's own inputs.
    pub(super) fn root_inputs(&mut self, call: &Call<'p>) -> Bindings<'p> {
        let mut inputs = Bindings::default();
        let Some(declared) = &call.component.input_definitions else { return inputs };
        for (name, input) in &declared.parameters {
            let given = self.arguments.inputs.get(name).cloned().map(Bound::from);
            let bound = given.or_else(|| self.default(call, name, input));
            inputs
                .parameters
                .insert(name, bound.unwrap_or_else(|| Open::Input(name.clone()).unknown().into()));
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
                Ok(found) => {
                    passed.artifacts.extend(found.map(|artifact| (name.as_str(), artifact)))
                }
                Err(reason) => {
                    let path = call.field().field("inputs").field("artifacts").key(name);
                    self.report(call, Problem::error(Code::BadReference, path, reason));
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
        let value = match scope.parameter(spec) {
            Ok(value) => value,
            Err(reason) => {
                self.report(call, Problem::error(Code::BadReference, path(), reason));
                return Bound {
                    is_invalid: true,
                    ..Open::Other(format!("the broken input {name}")).unknown().into()
                };
            }
        };
        let declared = call.input(name);
        if spec.as_constant().is_some() {
            let path = path().field("runtimeValue").field("constant");
            // The SDK writes every number with a fraction, which is no part of what its author typed.
            let typed =
                self.typed_text(declared, &value, &path).filter(|text| !text.ends_with(".0"));
            let value = typed.map_or(value, |text| Value::from(text).into());
            let value = self.fill(
                call,
                value,
                &path,
                Some(earlier),
                declared.map(|input| input.declared_type()),
            );
            return Bound::written_at(value, path);
        }
        let origin = scope.origin(spec);
        if value == Resolved::Null && declared.is_some_and(|input| !input.is_optional) {
            let message = format!("None is passed to {name:?}, which is not an optional input");
            let severity = if self.workflow.is_some() { Severity::Error } else { Severity::Note };
            let problem = Problem::new(severity, Cause::NullInput, path(), message);
            self.report(call, Problem { origin: origin.as_deref().cloned(), ..problem });
        }
        Bound { origin, ..value.into() }
    }

    /// Adds defaults, and turns what a string input gets into text.
    pub(super) fn complete(&mut self, call: &Call<'p>, mut inputs: Bindings<'p>) -> Bindings<'p> {
        for (name, input) in
            call.component.input_definitions.iter().flat_map(|declared| &declared.parameters)
        {
            let passed = inputs.parameters.remove(name.as_str());
            let is_supplied_by_backend =
                matches!(input.declared_type(), Type::TaskConfig | Type::TaskFinalStatus);
            let mut bound = match passed {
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
                        self.report(
                            call,
                            Problem::error(Code::BadReference, call.field(), message),
                        );
                    }
                    Open::Other(format!("the missing input {name}")).unknown().into()
                }),
            };
            if input.declared_type() == Type::String
                && matches!(&bound.value, Resolved::Value(value) if !value.is_string())
            {
                let text = bound.value.to_text().unwrap_or_default();
                self.budget.spend(text.len());
                bound.value = Value::from(text).into();
            }
            inputs.parameters.insert(name, bound);
        }
        inputs
    }

    /// `None` for a required input.
    fn default(&mut self, call: &Call<'p>, name: &str, input: &ParameterSpec) -> Option<Bound> {
        let path = paths::input(call.component_name, name);
        let Some(default) = &input.default_value else {
            return input.is_optional.then(|| Bound::written_at(Resolved::Null, path));
        };
        let (value, path) = (Resolved::from(default), path.field("defaultValue"));
        let value = self
            .typed_text(Some(input), &value, &path)
            .map(|text| Value::from(text).into())
            .or_else(|| quoted_scalar(input, &value))
            .unwrap_or(value);
        Some(Bound::written_at(self.fill(call, value, &path, None, None), path))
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
        self.pipeline.source.find(path)?.as_text()
    }

    /// Fills in the placeholders of a value that is written in the file. Only a constant has `inputs`.
    fn fill(
        &mut self,
        call: &Call<'p>,
        value: Resolved,
        path: &FieldPath,
        inputs: Option<&Bindings>,
        declared: Option<Type>,
    ) -> Resolved {
        let Resolved::Value(mut json) = value else { return value };
        self.budget.spend_on(&json);
        let input = |name: &str| {
            inputs.and_then(|inputs| inputs.parameters.get(name)).map(|bound| bound.value.clone())
        };
        let sole_input = json
            .as_str()
            .and_then(|text| placeholder::input_name(text.strip_prefix("{{")?.strip_suffix("}}")?));
        if let Some(value) = sole_input.filter(|_| declared != Some(Type::String)).and_then(input) {
            return value;
        }

        let mut unknown: Vec<Unknown> = Vec::new();
        for_each_string(Arc::make_mut(&mut json), &mut |text| {
            let filled = placeholder::fill(text, Reader::Plain, |expression| {
                if self.budget.is_spent() {
                    return None;
                }
                let value = match (
                    placeholder::input_name(expression).filter(|_| inputs.is_some()),
                    placeholder::leaked_channel(expression),
                ) {
                    (Some(name), _) => input(name).ok_or_else(|| {
                        (Code::BadReference, format!("the task has no input {name:?}"))
                    }),
                    (_, Some(leak)) => Err((Code::LeakedChannel, leak)),
                    _ => Ok(run_value(expression, call.name)?),
                };
                let value = value.unwrap_or_else(|(code, reason)| {
                    self.report(call, Problem::error(code, path.clone(), reason));
                    Open::Other("a broken placeholder".to_owned()).unknown()
                });
                let text = value.to_text().unwrap_or_else(|| "null".to_owned());
                if let Resolved::Unknown(part) = value {
                    unknown.push(part);
                }
                self.budget.spend_on_filling(&text).then_some(text)
            });
            if let std::borrow::Cow::Owned(filled) = filled {
                *text = filled;
            }
        });
        let value = Resolved::Value(json);
        if unknown.is_empty() {
            value
        } else {
            Open::combine(&unknown, value.to_text().unwrap_or_default())
        }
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

fn for_each_string(value: &mut Value, visit: &mut impl FnMut(&mut String)) {
    match value {
        Value::String(text) => visit(text),
        Value::Array(items) => items.iter_mut().for_each(|item| for_each_string(item, visit)),
        Value::Object(map) => map.values_mut().for_each(|item| for_each_string(item, visit)),
        _ => {}
    }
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
