use kfpod_driver::Severity;
use kfpod_pipeline::Problem;
use kfpod_pipeline::violation::Flow;

use crate::rule::{Definition, Detect, Explanation};

pub(super) static RULE: Definition = Definition {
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
    detect: Detect::Violation,
};

pub(super) fn explain(kind: &Flow, problem: &Problem) -> Explanation {
    const SAME_BLOCK: &str = "call `ignore_upstream_failure()` only on a task that is in the same block as the task before it";
    let release = problem.release.unwrap_or_default();
    match kind {
        Flow::AfterExitTask(hook) => RULE.says(
            format!("KFP makes {hook} an exit hook, since it ignores upstream failures, and no task can come after a hook"),
            "move both tasks into an inner `@dsl.pipeline`, and call `ignore_upstream_failure()` on that",
        ),
        Flow::AfterLoop(before) => RULE.says(
            format!("on KFP {release} no task can come after a loop, as this does after {before}"),
            "move the loop into an inner `@dsl.pipeline` that returns nothing, and run the task `.after()` that",
        ),
        Flow::OnlyExitTasks => RULE.says("KFP refuses a pipeline in which every task ignores upstream failures", SAME_BLOCK),
        Flow::LoopAsExitTask => RULE.says("a loop cannot be an exit hook, which KFP makes of what ignores upstream failures", SAME_BLOCK),
        Flow::FinalStatus => RULE.says(format!("KFP {release} refuses a pipeline with a PipelineTaskFinalStatus input"), "in place of that input, have the last task write a mark to object storage, and the exit task look for it"),
    }
}
