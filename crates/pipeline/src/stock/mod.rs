//! The backend that does what a release of stock KFP does, with a module for each stage. What differs
//! between releases is asked of the table in `kfpod_stock`.
//!
//! | Stage | Its part |
//! |---|---|
//! | [`upload`], [`compiler`], [`argo`], [`types`] | Once for the run. They give the [`Workflow`] |
//! | [`driver`], [`importer`] | In the walk for each task's inputs and outputs, and then for its settings |
//! | [`pod`], [`launcher`] | For each pod that is composed |

mod argo;
mod backend;
mod compiler;
mod driver;
mod importer;
mod launcher;
mod pod;
mod sizes;
mod types;
mod upload;

use kfpod_driver::Severity;

pub(crate) use compiler::Workflow;

use crate::walk::{Backend, Call, Walk};
use crate::{Problem, Stage, When};

impl Workflow<'_> {
    /// The problems that belong to no one pod or claim, beyond those that the walk meets.
    pub(crate) fn problems(&self, walk: &Walk) -> Vec<Problem> {
        let mut problems = self.upload_problems.clone();
        compiler::check(walk, self, &mut problems);
        argo::check(walk, self, &mut problems);
        sizes::check(walk, self, &mut problems);
        types::check(walk, self, &mut problems);
        driver::claims::check(walk, self, &mut problems);
        driver::outputs::check_repeated_names(walk, self.release, &mut problems);
        problems.into_iter().map(|problem| self.outcome(problem, false)).collect()
    }
}

impl Call<'_> {
    /// Makes a problem this call's.
    fn stops(&self, problem: Problem) -> Problem {
        with_stage(problem, self.is_skipped).of_task(&self.path)
    }
}

/// What no stage claims is found by KFP's driver, and no run fails in a branch that it skips.
fn with_stage(problem: Problem, is_skipped: bool) -> Problem {
    if problem.severity < Severity::Error {
        return problem;
    }
    let stage = problem.stage.unwrap_or(Stage::Driver);
    let problem = Problem { stage: Some(stage), ..problem };
    if is_skipped && stage >= Stage::Driver {
        problem.only_when(When::BranchIsTaken)
    } else {
        problem
    }
}
