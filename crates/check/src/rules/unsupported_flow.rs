use kfpod_driver::Severity;
use kfpod_pipeline::{Cause, Problem, StockCause};

use super::{Definition, Detect};

pub(super) const RULE: Definition = Definition {
    name: "unsupported-flow",
    severity: Severity::Error,
    summary: "The backend cannot run this order of tasks.",
    why: "KFP makes an Argo exit hook of a task that ignores upstream failures, and nothing can come after a hook. Older\n\
          releases cannot wait for a loop, or tell an exit task how the run ended.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline():
    first = train()
    report = train(data="report").after(first).ignore_upstream_failure()
    train(data="publish").after(report)
"#,
    good: r#"
@dsl.pipeline
def finish():
    report = train(data="report")
    train(data="publish").after(report)

@dsl.pipeline
def pipeline():
    first = train()
    finish().after(first).ignore_upstream_failure()
"#,
    detect: Detect::Problem(help),
};

fn help(problem: &Problem) -> Option<String> {
    let Cause::Stock(cause) = problem.cause else { return None };
    let help = match cause {
        StockCause::AfterExitTask => {
            "move both tasks into an inner `@dsl.pipeline`, and call `ignore_upstream_failure()` on that"
        }
        StockCause::AfterLoop => {
            "move the loop into an inner `@dsl.pipeline` that returns nothing, and run the task `.after()` that"
        }
        StockCause::ExitTask if problem.stage.is_some() => {
            "call `ignore_upstream_failure()` only on a task that is in the same block as the task before it"
        }
        StockCause::FinalStatus => {
            "remove the `dsl.PipelineTaskFinalStatus` input from the exit task"
        }
        _ => return None,
    };
    Some(help.to_owned())
}
