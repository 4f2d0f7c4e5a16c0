//! What a rule may need beside the pod that it looks at.

use std::collections::HashMap;

use kfpod_pipeline::{Run, TaskClaim, TaskPod};

pub(crate) struct Context<'r> {
    pub(crate) run: &'r Run,
    /// The claims that the run makes, by the name or the stand-in that pods mount.
    pub(crate) claims: HashMap<&'r str, &'r TaskClaim>,
}

impl<'r> Context<'r> {
    pub(crate) fn new(run: &'r Run) -> Self {
        let claims = run
            .claims()
            .iter()
            .filter_map(|made| Some((made.claim.metadata.name.as_deref()?, made)));
        Self { run, claims: claims.collect() }
    }
}

/// Whether the pod holds all that is written under a field of its task's config, as it will be.
pub(crate) fn is_certain(pod: &TaskPod, setting: &str) -> bool {
    let mut missing =
        pod.problems.iter().filter(|problem| problem.stage.is_some() || problem.is_unchecked());
    !missing.any(|problem| problem.path.fields().any(|field| field == setting))
}
