//! How the driver resolves a task's inputs, where that differs from what their author meant.
//!
//! A value that the backend lacks, or has in another form, carries its [`Flaw`]. The failure comes
//! up only where a task uses the value, and it points at the cause.

use std::rc::Rc;

use kfpod_driver::{Code, Resolved, Severity, placeholder};
use kfpod_stock::{Feature, Release};
use kfpod_types::FieldPath;
use kfpod_types::ml_pipelines::component_inputs_spec::ParameterSpec;
use kfpod_types::ml_pipelines::parameter_iterator_spec::items_spec::Kind as Items;
use kfpod_types::ml_pipelines::parameter_type::ParameterTypeEnum as Type;
use kfpod_types::ml_pipelines::{ParameterIteratorSpec, pipeline_task_spec};
use serde_json::Value;

use super::values::placeholder_feature;
use crate::pipeline::dag_of;
use crate::walk::{Artifact, Bindings, Bound, Call, Flaw, Walker};
use crate::{Cause, Problem, Stage, StockCause, paths};

pub(super) fn missing(cause: StockCause, path: FieldPath, message: impl ToString) -> Problem {
    Problem::failure(Stage::Driver, cause, path, message)
}

impl<'p> Walker<'_, 'p> {
    pub(crate) fn release(&self) -> Option<Release> {
        self.workflow.map(|workflow| workflow.release)
    }

    /// Reports a flaw that stops the task which uses the value, and returns whether it always does.
    /// Any other travels on with the value.
    pub(crate) fn meet(&mut self, call: &Call, flaw: &mut Flaw) -> bool {
        let Some(problem) =
            flaw.take_if(|problem| problem.stage.is_some() || problem.severity == Severity::Note)
        else {
            return false;
        };
        self.report(call, Problem::clone(&problem));
        problem.severity == Severity::Error
    }

    pub(crate) fn root_inputs_on_backend(&mut self, call: &Call<'p>, inputs: &mut Bindings<'p>) {
        let (Some(release), Some(declared)) = (self.release(), &call.component.input_definitions)
        else {
            return;
        };
        for (name, bound) in
            inputs.parameters.iter_mut().filter(|(_, bound)| bound.value == Resolved::Null)
        {
            if !release.has(Feature::NoneForOmittedInputs) {
                let message = format!(
                    "on KFP {release} an input without a default has no value, not even None, when the run leaves it out"
                );
                bound.flaw = Some(Rc::new(
                    missing(StockCause::OmittedInput, paths::input(None, name), message)
                        .due_to(release, Feature::NoneForOmittedInputs),
                ));
            }
        }
        for name in declared.artifacts.keys() {
            let path =
                paths::component(None).field("inputDefinitions").field("artifacts").key(name);
            let message = format!(
                "a run cannot be given an artifact, so the input {name:?} never has a value"
            );
            inputs.artifacts.insert(
                name,
                Artifact::with_flaw(missing(StockCause::MissingArtifact, path, message)),
            );
        }
    }

    /// A value that a task takes from its DAG or from another task.
    pub(crate) fn reference_on_backend(
        &mut self,
        call: &Call<'p>,
        name: &str,
        mut bound: Bound,
    ) -> Bound {
        if bound.is_invalid || self.meet(call, &mut bound.flaw) {
            return Bound::invalid();
        }
        if bound.value != Resolved::Null {
            return bound;
        }
        let (path, origin) = (call.argument_field(name), bound.origin.as_deref().cloned());
        let shown = name.trim_start_matches("pipelinechannel--");
        if !call.input(name).is_some_and(|input| input.is_optional) {
            let taker = match call.spec {
                _ if name == shown => "an input that is not optional",
                Some(spec) if spec.iterator.is_some() => "a loop",
                _ if dag_of(call.component).is_some() => "a condition or an exit handler",
                _ => "an f-string, an image or a resource",
            };
            let message = format!("{shown:?} is None, and goes to {taker}, which KFP refuses");
            self.report(
                call,
                Problem::failure(Stage::Driver, Cause::NullInput, path, message)
                    .with_origin(origin),
            );
            return Bound::invalid();
        }
        if dag_of(call.component).is_some() {
            let message = format!(
                "None goes to the input {shown:?} of an inner pipeline, which then has no value for it, not even its default"
            );
            bound.flaw = Some(Rc::new(
                Problem::failure(Stage::Driver, Cause::NullInput, path, message)
                    .with_origin(origin),
            ));
        }
        bound
    }

    pub(crate) fn artifact_on_backend(
        &mut self,
        call: &Call<'p>,
        name: &str,
        is_from_dag: bool,
        artifact: &mut Artifact,
    ) {
        let Some(release) = self.release() else { return };
        let path = || call.field().field("inputs").field("artifacts").key(name);
        if !self.meet(call, &mut artifact.flaw)
            && is_from_dag
            && !release.has(Feature::ArtifactsIntoDags)
        {
            let message = format!(
                "on KFP {release} an artifact cannot go into a loop, a condition or an inner pipeline"
            );
            self.report(
                call,
                missing(StockCause::UnsupportedField, path(), message)
                    .due_to(release, Feature::ArtifactsIntoDags),
            );
        }
        // A loop over the list is refused, which is the one fault to report.
        let is_looped_over = matches!(
            call.spec.and_then(|spec| spec.iterator.as_ref()),
            Some(pipeline_task_spec::Iterator::ArtifactIterator(iterator))
                if iterator.items.as_ref().is_some_and(|items| items.input_artifact == name)
        );
        if artifact.route.is_collected && dag_of(call.component).is_some() && !is_looped_over {
            let message = "a loop, a condition or an inner pipeline keeps only one artifact of a list that goes into it";
            artifact.flaw = Some(Rc::new(Problem::loss(StockCause::ListCutToOne, path(), message)));
        }
    }

    /// What the backend has for one of the component's inputs, after `passed` and the default have met in `bound`.
    pub(crate) fn input_on_backend(
        &mut self,
        call: &Call<'p>,
        (name, input): (&str, &ParameterSpec),
        passed: Option<&Bound>,
        bound: &mut Bound,
    ) {
        let Some(release) = self.release() else { return };
        let is_dag = dag_of(call.component).is_some();
        match passed {
            None if is_dag && input.is_optional && !release.has(Feature::InnerDefaults) => {
                let message = format!(
                    "the task passes nothing to the input {name:?}, and KFP {release} gives an inner pipeline no defaults"
                );
                let problem = missing(StockCause::OmittedInput, call.argument_field(name), message);
                bound.flaw = Some(Rc::new(problem.due_to(release, Feature::InnerDefaults)));
            }
            None => bound.is_left_out = !is_dag,
            Some(Bound { value: Resolved::Null, flaw, .. }) if !call.passes_constant(name) => {
                bound.is_left_out = !is_dag;
                bound.flaw = flaw.clone().or(bound.flaw.take());
            }
            Some(passed) => {
                if let Some(message) = type_fault(release, input, &passed.value) {
                    let name = name.trim_start_matches("pipelinechannel--");
                    let problem = missing(
                        StockCause::InputType,
                        call.argument_field(name),
                        format!("the input {name:?} {message}"),
                    );
                    self.report(call, problem.with_origin(passed.origin.as_deref().cloned()));
                    *bound = Bound::invalid();
                }
            }
        }
    }

    /// An optional artifact that an inner pipeline was not given is not there to be passed on.
    pub(crate) fn omitted_artifacts_on_backend(&self, call: &Call<'p>, inputs: &mut Bindings<'p>) {
        let declared = call
            .component
            .input_definitions
            .iter()
            .filter(|_| self.workflow.is_some() && dag_of(call.component).is_some());
        for name in declared.flat_map(|inputs| inputs.artifacts.keys()) {
            inputs.artifacts.entry(name).or_insert_with(|| {
                let message = format!("the task passes nothing to the artifact {name:?}, and the inner pipeline cannot pass on one that it lacks");
                Artifact::with_flaw(missing(StockCause::MissingArtifact, call.field().field("inputs").field("artifacts").key(name), message))
            });
        }
    }

    /// Each iteration has a driver of its own, which starts from the loop's inputs.
    pub(crate) fn iterations_on_backend(
        &mut self,
        call: &Call<'p>,
        iterator: &ParameterIteratorSpec,
        passed: &mut Bindings<'p>,
    ) {
        if self.workflow.is_none() {
            return;
        }
        let arguments = call
            .spec
            .and_then(|spec| spec.inputs.as_ref())
            .into_iter()
            .flat_map(|inputs| &inputs.parameters);
        for (name, _) in
            arguments.filter(|(_, argument)| !argument.parameter_expression_selector.is_empty())
        {
            let field = name.rsplit("-subvar-").next().unwrap_or(name);
            let message = format!(
                "a loop cannot take the field {field:?} of an outer loop's item, since each iteration looks that field up again"
            );
            self.report(
                call,
                missing(StockCause::ItemFieldInLoop, call.argument_field(name), message),
            );
        }
        if let Some(Items::InputParameter(name)) =
            iterator.items.as_ref().and_then(|items| items.kind.as_ref())
            && let Some(list) = passed.parameters.get_mut(name.as_str())
        {
            let message = "a loop's list is used inside that loop, and KFP removes it from each iteration's inputs";
            list.flaw = Some(Rc::new(missing(
                StockCause::ListInItsLoop,
                call.field().field("parameterIterator").field("items"),
                message,
            )));
        }
    }

    /// The flaw of a placeholder that the backend leaves in a value of the file, or `None` if it is filled in.
    /// `constant` is the whole text, if the value is a string constant.
    pub(crate) fn unfilled_on_backend(
        &self,
        call: &Call<'p>,
        expression: &str,
        constant: Option<&str>,
        is_argument: bool,
        path: &FieldPath,
    ) -> Option<Problem> {
        let release = self.release()?;
        if let Some(leak) = placeholder::leaked_channel(expression) {
            return Some(Problem::loss(
                Code::LeakedChannel,
                path.clone(),
                format!("the value {leak}"),
            ));
        }
        let of_task = expression.strip_prefix('$')?;
        if of_task.starts_with(".inputs")
            || of_task.starts_with(".outputs.artifacts")
            || of_task.starts_with(".outputs.parameters")
        {
            // Only the launcher fills these in, and only a pod has one.
            let message = "KFP fills in an f-string only for a component, so this one stays as text with a placeholder in it";
            return (!is_argument || self.pipeline.pod_container(call.component).is_none())
                .then(|| Problem::loss(StockCause::FormatString, path.clone(), message));
        }
        let is_whole = constant.is_some_and(|text| text.len() == expression.len() + "{{}}".len());
        let feature = placeholder_feature(expression).filter(|feature| {
            is_whole || (constant.is_some() && *feature == Feature::WorkspaceMount)
        });
        let reason = match (feature, placeholder_feature(expression)) {
            (Some(feature), _) if release.has(feature) => return None,
            (None, Some(_)) => {
                "KFP fills it in only where it is a task's whole argument".to_owned()
            }
            _ => format!("KFP {release} does not fill it in"),
        };
        let problem = Problem::loss(
            Code::UnfilledPlaceholder,
            path.clone(),
            format!("{{{{{expression}}}}} stays as text: {reason}"),
        );
        Some(Problem {
            fixed_in: feature.and_then(|feature| release.next_change(feature)),
            ..problem
        })
    }
}

/// A string input takes any value as its JSON text, and whole numbers and fractions mix.
fn type_fault(release: Release, input: &ParameterSpec, value: &Resolved) -> Option<String> {
    let value = match value {
        Resolved::Value(value) => &**value,
        Resolved::Null => &Value::Null,
        Resolved::Unknown(_) => return None,
    };
    let (fits, expected) = match input.declared_type() {
        Type::NumberInteger | Type::NumberDouble => (value.is_number(), "a number"),
        Type::Boolean => (value.is_boolean(), "a bool"),
        Type::List => (value.is_array(), "a list"),
        Type::Struct => (value.is_object(), "a dict"),
        _ => (true, ""),
    };
    let shown = || value.to_string().chars().take(80).collect::<String>();
    if !fits {
        return Some(format!("takes {expected}, and gets {}", shown()));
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
    is_refused.then(|| format!("gets {}, which is none of its literals", shown()))
}
