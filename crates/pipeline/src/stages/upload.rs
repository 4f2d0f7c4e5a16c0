//! KFP's API server reads the file.

use kfpod_stock::Feature;

use super::Workflow;
use crate::walk::Action;
use crate::{Problem, Run, StockCause, paths};

pub(super) fn check(run: &Run, workflow: &Workflow, problems: &mut Vec<Problem>) {
    let release = workflow.release;
    for unknown in run
        .pipeline
        .unknown_fields()
        .iter()
        .filter(|unknown| paths::config_label(&unknown.path).is_none())
    {
        let field = unknown.path.fields().last().unwrap_or_default().escape_debug();
        let message = format!("{field} has no effect: {}", unknown.message);
        problems.push(Problem::loss(StockCause::UnknownField, unknown.path.clone(), message));
    }
    if run.pipeline.workspace().is_some() && !release.has(Feature::WorkspaceMount) {
        let problem = Problem::loss(
            StockCause::UnsupportedField,
            paths::workspace(),
            format!("KFP {release} has no workspace"),
        );
        problems.push(problem.due_to(release, Feature::WorkspaceMount));
    }
    for task in run
        .tasks(Action::RunPod)
        .filter(|task| !task.call.component.task_config_passthroughs.is_empty())
    {
        if !release.has(Feature::Passthrough) {
            let message = format!("KFP {release} passes no settings through to a TaskConfig input");
            let problem = Problem::loss(StockCause::UnsupportedField, task.call.field(), message);
            problems.push(problem.due_to(release, Feature::Passthrough).of_task(task.path()));
        }
    }
}
