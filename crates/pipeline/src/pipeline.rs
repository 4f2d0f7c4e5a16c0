//! A pipeline that has been read.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::Arc;

use kfpod_document::Faults;
use kfpod_spec::Spec;
use serde_json::{Map, Value};

use crate::Argument;

/// A compiled pipeline, with the values of the run that its file describes. It dereferences to its
/// [`Spec`], which clones share.
#[derive(Clone, Debug)]
pub struct Pipeline {
    spec: Arc<Spec>,
    pub(crate) run_inputs: BTreeMap<String, Argument>,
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
        Self { spec: Arc::new(spec), run_inputs }
    }
}

impl Deref for Pipeline {
    type Target = Spec;

    fn deref(&self) -> &Spec {
        &self.spec
    }
}
