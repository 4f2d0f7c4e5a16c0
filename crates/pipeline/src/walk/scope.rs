//! What the tasks of one run of one DAG can refer to.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use kfpod_driver::{Resolved, Values};
use kfpod_types::ml_pipelines::task_inputs_spec::input_parameter_spec::Kind;
use kfpod_types::{FieldPath, InputParameterSpec};

use crate::{Problem, Unresolved};

/// A problem that comes up only where a task uses a value: the backend lacks the value, or has it in
/// another form. So a fault that needs two features together needs no code of its own.
pub(crate) type Deferred = Option<Arc<Problem>>;

pub(crate) fn keep_worse(deferred: &mut Deferred, other: Deferred) {
    let weight = |deferred: &Deferred| {
        deferred.as_ref().map(|problem| (problem.severity, problem.stage.is_some()))
    };
    if weight(&other) > weight(deferred) {
        *deferred = other;
    }
}

/// A value, and where in the file it is written.
#[derive(Clone, Debug)]
pub(crate) struct Bound {
    pub(crate) value: Resolved,
    pub(crate) origin: Option<Arc<FieldPath>>,
    /// The input of the pipeline for which the run was given this value.
    pub(crate) given_for: Option<Arc<str>>,
    /// The value could not be resolved, and a problem says why.
    pub(crate) is_invalid: bool,
    /// The inputs that were filled into it, if it is an f-string.
    pub(crate) formatted_from: Box<[String]>,
    pub(crate) deferred: Deferred,
    /// A stock driver has no such input for the task, whatever the default.
    pub(crate) is_left_out: bool,
    pub(crate) route: Route,
}

/// What a stock driver passes when it follows an output down to its producer.
#[derive(Clone, Debug, Default)]
pub(crate) struct Route {
    pub(crate) is_collected: bool,
    pub(crate) is_imported: bool,
    /// The branches of a `dsl.OneOf` that it can come from.
    pub(crate) branches: Option<Arc<[String]>>,
}

impl Bound {
    pub(crate) fn written_at(value: Resolved, origin: FieldPath) -> Self {
        Self { origin: Some(Arc::new(origin)), ..value.into() }
    }

    pub(crate) fn invalid() -> Self {
        Self { is_invalid: true, ..Unresolved::invalid().into() }
    }
}

impl From<Resolved> for Bound {
    fn from(value: Resolved) -> Self {
        Self {
            value,
            origin: None,
            given_for: None,
            is_invalid: false,
            formatted_from: Box::default(),
            deferred: None,
            is_left_out: false,
            route: Route::default(),
        }
    }
}

/// What is known of an artifact before the run.
#[derive(Clone, Debug, Default)]
pub(crate) struct Artifact {
    pub(crate) is_in_workspace: bool,
    /// The OCI image that a stock backend takes it from.
    pub(crate) image: Option<Arc<str>>,
    pub(crate) deferred: Deferred,
    pub(crate) route: Route,
}

impl Artifact {
    pub(crate) fn deferring(problem: Problem) -> Self {
        Self { deferred: Some(Arc::new(problem)), ..Self::default() }
    }
}

/// The inputs or the outputs of one call of a component.
#[derive(Clone, Debug, Default)]
pub(crate) struct Bindings<'p> {
    pub(crate) parameters: BTreeMap<&'p str, Bound>,
    /// The artifacts that are present.
    pub(crate) artifacts: BTreeMap<&'p str, Artifact>,
}

impl<'p> Bindings<'p> {
    /// For each parameter and artifact: its name and whether it is an artifact, its deferred problem, and its route.
    pub(crate) fn states(
        &mut self,
    ) -> impl Iterator<Item = ((&'p str, bool), &mut Deferred, &mut Route)> {
        let parameters = self
            .parameters
            .iter_mut()
            .map(|(name, bound)| ((*name, false), &mut bound.deferred, &mut bound.route));
        parameters.chain(
            self.artifacts.iter_mut().map(|(name, artifact)| {
                ((*name, true), &mut artifact.deferred, &mut artifact.route)
            }),
        )
    }

    /// The same for one of them.
    pub(crate) fn state(&self, name: &str, is_artifact: bool) -> Option<(&Deferred, &Route)> {
        if is_artifact {
            self.artifacts.get(name).map(|artifact| (&artifact.deferred, &artifact.route))
        } else {
            self.parameters.get(name).map(|bound| (&bound.deferred, &bound.route))
        }
    }
}

#[derive(Debug)]
pub(crate) struct Ended<'p> {
    pub(crate) outputs: Bindings<'p>,
    /// Whether it ran. `None` if its condition is known only at run time.
    pub(crate) is_taken: Option<bool>,
    pub(super) step: usize,
}

#[derive(Debug, Default)]
pub(crate) struct Scope<'p> {
    /// The DAG's component. The root has no name.
    pub(crate) dag: Option<&'p str>,
    pub(crate) inputs: Bindings<'p>,
    pub(crate) ended: HashMap<&'p str, Ended<'p>>,
}

impl Scope<'_> {
    /// The whole value that a reference names, before its selector.
    pub(crate) fn bound(&self, spec: &InputParameterSpec) -> Option<Bound> {
        match spec.kind.as_ref()? {
            Kind::ComponentInputParameter(name) => {
                self.inputs.parameters.get(name.as_str()).cloned()
            }
            Kind::TaskOutputParameter(output) => {
                let ended = &self.ended;
                ended
                    .get(output.producer_task.as_str())?
                    .outputs
                    .parameters
                    .get(output.output_parameter_key.as_str())
                    .cloned()
            }
            _ => None,
        }
    }

    pub(crate) fn origin(&self, spec: &InputParameterSpec) -> Option<Arc<FieldPath>> {
        self.bound(spec)?.origin
    }

    /// Looks into the outputs of a task that has ended.
    pub(crate) fn with_outputs<T>(
        &self,
        task: &str,
        read: impl FnOnce(&Bindings) -> Result<T, String>,
    ) -> Result<T, String> {
        let ended = &self.ended;
        let producer =
            ended.get(task).ok_or_else(|| format!("{} has no task {task:?}", self.name()))?;
        read(&producer.outputs)
    }

    pub(crate) fn name(&self) -> String {
        self.dag.map_or_else(
            || "the pipeline".to_owned(),
            |dag| format!("the enclosing DAG {}", dag.escape_debug()),
        )
    }
}

impl Values for Scope<'_> {
    fn input(&self, name: &str) -> Result<Resolved, String> {
        let inputs = &self.inputs.parameters;
        inputs.get(name).map(|bound| bound.value.clone()).ok_or_else(|| {
            // Forwarded names are so alike that a suggestion would mislead.
            let hint = if name.starts_with("pipelinechannel--") {
                "; the SDK did not forward the value into it".to_owned()
            } else {
                kfpod_spec::suggestion(name, inputs.keys().copied())
            };
            format!("{} has no input {name:?}{hint}", self.name())
        })
    }

    fn task_output(&self, task: &str, key: &str) -> Result<Resolved, String> {
        self.with_outputs(task, |outputs| {
            let value = outputs.parameters.get(key).map(|bound| bound.value.clone());
            value.ok_or_else(|| {
                format!(
                    "the task {task:?} has no output {key:?}{}",
                    kfpod_spec::suggestion(key, outputs.parameters.keys().copied())
                )
            })
        })
    }
}
