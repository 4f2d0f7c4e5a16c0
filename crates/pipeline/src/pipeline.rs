//! A pipeline that has been read.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::Arc;

use kfpod_document::Faults;
use kfpod_spec::{Item, Spec};
use serde_json::{Map, Value};

use crate::Argument;

/// A compiled pipeline, with the values of the run that its file describes. It dereferences to its
/// [`Spec`], which clones share.
#[derive(Clone, Debug)]
pub struct Pipeline {
    spec: Arc<Spec>,
    pub(crate) run_inputs: BTreeMap<String, Argument>,
    pub(crate) namespace: Option<String>,
    pub(crate) service_account: Option<String>,
}

impl Pipeline {
    /// Reads a file in any form that [`Spec::read`] takes.
    pub fn read(bytes: &[u8]) -> Result<Self, Faults> {
        Spec::read(bytes).map(Self::from)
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
