//! KFP's compiler makes an Argo Workflow of the pipeline, when a run is created.

mod configs;

use std::collections::HashMap;

use kfpod_stock::{Release, argo};

use crate::{Pipeline, Problem, Run};

/// What the compiler decides for a whole run.
#[derive(Debug)]
pub(crate) struct Workflow<'p> {
    pub(crate) release: Release,
    pub(crate) name: String,
    /// By executor.
    unsupported_fields: HashMap<&'p str, configs::Unsupported>,
    /// Where tasks share a pod template, the executor whose labels and annotations it has.
    templates: HashMap<Option<&'p str>, &'p str>,
}

impl<'p> Workflow<'p> {
    pub(crate) fn compile(pipeline: &'p Pipeline, release: Release) -> Self {
        Self {
            release,
            name: argo::workflow_name(pipeline.name()),
            unsupported_fields: configs::unsupported_fields(pipeline, release),
            templates: configs::templates(pipeline, release),
        }
    }
}

pub(super) fn check(run: &Run, workflow: &Workflow, problems: &mut Vec<Problem>) {
    configs::check(run, workflow, problems);
}
