//! A pipeline that has been read.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::Arc;

use kfpod_document::Faults;
use kfpod_driver::Resolved;
use kfpod_spec::{Item, Spec};
use kfpod_types::ml_pipelines::{PipelineSpec, PlatformSpec};
use serde_json::{Map, Value, json};

use crate::{Argument, Arguments, Error};

/// A compiled pipeline, with the values of the run that its file describes. It dereferences to its
/// [`Spec`], which clones share.
#[derive(Clone, Debug)]
pub struct Pipeline {
    spec: Arc<Spec>,
    pub(crate) run_inputs: BTreeMap<String, Argument>,
    /// That of the run or the `PipelineVersion` that holds it.
    pub namespace: Option<String>,
    /// That of the run that holds it.
    pub service_account: Option<String>,
}

impl Pipeline {
    /// Reads a file in any form that [`Spec::read`] takes.
    pub fn read(bytes: &[u8]) -> Result<Self, Faults> {
        Spec::read(bytes).map(Self::from)
    }

    /// Takes KFP's two messages, which [`Spec::to_messages`] gives back. There is no text, so a finding
    /// has the path of its field and no line.
    pub fn from_messages(spec: &PipelineSpec, platforms: &PlatformSpec) -> Result<Self, Faults> {
        Spec::from_messages(spec, platforms).map(Self::from)
    }

    /// The body of `POST /apis/v2beta1/runs` in KFP's REST API, with each input in its declared type.
    /// The caller adds any other field, such as `experiment_id`. The error is a bad argument.
    pub fn run_body(&self, display_name: &str, arguments: &Arguments) -> Result<Value, Error> {
        let inputs = arguments.typed(self, &self.run_inputs)?.inputs.into_iter();
        let parameters = inputs.map(|(name, value)| match value {
            Resolved::Value(value) => (name, Arc::unwrap_or_clone(value)),
            _ => (name, Value::Null),
        });
        let mut body = json!({
            "display_name": display_name,
            "pipeline_spec": self.to_api_json(),
            "runtime_config": {"parameters": parameters.collect::<Map<_, _>>()},
        });
        if let Some(account) = &self.service_account {
            body["service_account"] = account.as_str().into();
        }
        Ok(body)
    }

    /// Whether the run or the job that holds it gives this input a value.
    pub fn has_job_input(&self, name: &str) -> bool {
        self.run_inputs.contains_key(name)
    }

    /// This version with the values, the namespace and the service account of a run that refers to it.
    #[must_use]
    pub fn for_run(&self, run: &Item) -> Self {
        Self {
            spec: self.spec.clone(),
            run_inputs: run
                .run_inputs()
                .map(|(name, value)| (name.to_owned(), value.into()))
                .collect(),
            namespace: run.record.namespace.clone().or_else(|| self.namespace.clone()),
            service_account: run.record.service_account.clone(),
        }
    }

    /// The same run of a changed spec.
    #[must_use]
    pub fn with_spec(&self, spec: Spec) -> Self {
        Self { spec: Arc::new(spec), ..self.clone() }
    }

    /// Gives it the values of a run, as a `PipelineJob` has them.
    #[must_use]
    pub fn with_inputs(mut self, values: Map<String, Value>) -> Self {
        self.run_inputs.extend(values.into_iter().map(|(name, value)| (name, value.into())));
        self
    }
}

impl From<Spec> for Pipeline {
    fn from(spec: Spec) -> Self {
        let inputs = spec.run_inputs().into_iter();
        let run_inputs = inputs.map(|(name, value)| (name.to_owned(), value.into())).collect();
        let namespace = spec.record().and_then(|record| record.namespace.clone());
        let service_account = spec.record().and_then(|record| record.service_account.clone());
        Self { spec: Arc::new(spec), run_inputs, namespace, service_account }
    }
}

impl Deref for Pipeline {
    type Target = Spec;

    fn deref(&self) -> &Spec {
        &self.spec
    }
}
