//! A run on stock KFP, with a module for each stage. Each gives problems, or a part of a pod. What
//! differs between releases is asked of the table in `kfpod_stock`.

pub(crate) mod compiler;
pub(crate) mod driver;
pub(crate) mod launcher;
pub(crate) mod pod;
mod upload;

pub(crate) use compiler::Workflow;

use crate::{Problem, Run};

/// The problems that belong to no one pod or claim, beyond those that the walk meets.
pub(crate) fn of_run(run: &Run, workflow: &Workflow) -> Vec<Problem> {
    let mut problems = Vec::new();
    upload::check(run, workflow, &mut problems);
    compiler::check(run, workflow, &mut problems);
    driver::claims::check(run, &mut problems);
    problems
}
