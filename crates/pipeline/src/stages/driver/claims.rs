//! `CreatePVC` and `DeletePVC` tasks, which the driver carries out itself.

use std::collections::HashSet;

use kfpod_driver::Severity;
use kfpod_driver::k8s_openapi::api::core::v1::PersistentVolumeClaimSpec;
use kfpod_stock::Feature;

use crate::compose::Composer;
use crate::stages::Workflow;
use crate::walk::Action;
use crate::{Problem, Run, StockCause};

/// Changes a claim, as its author meant it, into the one that the release makes.
pub(crate) fn create(c: &mut Composer, workflow: &Workflow, spec: &mut PersistentVolumeClaimSpec) {
    let (release, call) = (workflow.release, &c.task.call);
    for problem in c.problems.iter_mut().filter(|problem| problem.severity == Severity::Error) {
        problem.cause = StockCause::InvalidClaim.into();
    }
    if !release.has(Feature::ClaimDataSource) && spec.data_source.take().is_some() {
        let message = format!("KFP {release} ignores data_source, so the claim starts empty");
        let problem = Problem::loss(
            StockCause::UnsupportedField,
            call.argument_field("data_source"),
            message,
        );
        c.report(problem.due_to(release, Feature::ClaimDataSource));
    }
}

pub(in crate::stages) fn check(run: &Run, problems: &mut Vec<Problem>) {
    let mut made = HashSet::new();
    // Of two tasks under conditions, perhaps only one runs.
    for task in run
        .tasks(Action::CreateClaim)
        .filter(|task| !task.call.is_skipped && !task.call.is_undecided)
    {
        if let Some(name) = task.known_text("pvc_name").filter(|name| !made.insert(*name)) {
            let message = format!(
                "the claim {name:?} is made twice, and the second time fails unless it is cached"
            );
            problems.push(
                Problem::loss(
                    StockCause::ClaimMadeTwice,
                    task.call.argument_field("pvc_name"),
                    message,
                )
                .of_task(task.path()),
            );
        }
    }
}
