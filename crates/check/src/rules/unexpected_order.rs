use kfpod_driver::Severity;
use kfpod_pipeline::Problem;
use kfpod_pipeline::violation::Order;

use crate::rule::{Definition, Detect, Explanation};

pub(super) static RULE: Definition = Definition {
    name: "unexpected-order",
    severity: Severity::Warning,
    summary: "A task runs at another time than the pipeline says, or never.",
    why: "An importer waits for nothing. A task after a `dsl.If` is skipped with it. A task that ignores upstream failures\n\
          becomes an exit hook of each task before it, so it can run twice, too early or not at all.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline():
    east, west = train(data="east"), train(data="west")
    train(data="report").after(east, west).ignore_upstream_failure()
"#,
    good: r#"
@dsl.pipeline
def pipeline():
    with dsl.ExitHandler(train(data="report")):
        train(data="east")
        train(data="west")
"#,
    detect: Detect::Violation,
};

pub(super) fn explain(kind: &Order, problem: &Problem) -> Explanation {
    const EXIT_HANDLER: &str = "make it a component that is the exit task of one `dsl.ExitHandler`, around the tasks that it waits for";
    let release = problem.release.unwrap_or_default();
    let hook = |outcome: &str| {
        RULE.says(
            format!("KFP makes this task an exit hook of each task before it: {outcome}"),
            EXIT_HANDLER,
        )
    };
    match kind {
        Order::ImporterDoesNotWait(first) => RULE.says(format!("an importer waits for nothing, so it starts before {first} has ended"), "move the importer into an inner `@dsl.pipeline`, and call `.after()` on that"),
        Order::AfterBranch(branch) => RULE.says(format!("this task does not run when {branch} is skipped"), "move the `dsl.If` into an inner `@dsl.pipeline`, and run the task `.after()` that"),
        Order::HookReplaced(before, kept) => hook(&format!("it never runs, since {before} keeps only its last hook by name, {kept}")),
        Order::HookOfNothing => hook("it never runs, since no task is before it"),
        Order::HookOfNoPod => hook("it never runs, since a loop, an importer, a claim's task or another hook takes none"),
        Order::HookTooEarly(first, other) => hook(&format!("it starts when {first} ends, and does not wait for {other}")),
        Order::HookRepeated(tasks) => hook(&format!("it runs {} times, after each of {}, and fails if it needs an output that is not there yet", tasks.len(), tasks.join(" and "))),
        Order::InnerPipelineAfterFailure => RULE.says(format!("on KFP {release} an inner pipeline does not run after a failure, even as an exit task"), EXIT_HANDLER),
        Order::AfterAny => RULE.says(format!("on KFP {release} this task starts as soon as any one of the tasks before it ends"), EXIT_HANDLER),
    }
}
