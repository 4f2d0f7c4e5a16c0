//! A run on stock KFP, with a module for each stage. Each gives problems, or a part of a pod. What
//! differs between releases is asked of the table in `kfpod_stock`.
//!
//! | Stage | Its part |
//! |---|---|
//! | [`upload`], [`compiler`], [`argo`] | Once for the run. They give the [`Workflow`] |
//! | [`driver`], [`importer`] | In the walk for each task's inputs and outputs, and then for its settings |
//! | [`pod`], [`launcher`] | For each pod that is composed |

mod argo;
pub(crate) mod compiler;
pub(crate) mod driver;
mod importer;
pub(crate) mod launcher;
pub(crate) mod pod;
mod sizes;
mod upload;

pub(crate) use compiler::Workflow;

use crate::{Problem, Run};

/// The problems that belong to no one pod or claim, beyond those that the walk meets.
pub(crate) fn of_run(run: &Run, workflow: &Workflow) -> Vec<Problem> {
    let mut problems = workflow.upload_problems.clone();
    compiler::check(run, workflow, &mut problems);
    argo::check(run, workflow, &mut problems);
    sizes::check(run, workflow, &mut problems);
    driver::claims::check(run, workflow, &mut problems);
    problems
}
