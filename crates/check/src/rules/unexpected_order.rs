use kfpod_driver::Severity;
use kfpod_pipeline::{Cause, Problem, StockCause};

use super::{Definition, Detect};

pub(super) const RULE: Definition = Definition {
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
    detect: Detect::Problem(help),
};

fn help(problem: &Problem) -> Option<String> {
    let Cause::Stock(cause) = problem.cause else { return None };
    let help = match cause {
        StockCause::ImporterDoesNotWait => {
            "move the importer into an inner `@dsl.pipeline`, and call `.after()` on that"
        }
        StockCause::AfterBranch => {
            "move the `dsl.If` into an inner `@dsl.pipeline`, and run the task `.after()` that"
        }
        StockCause::ExitTask if problem.stage.is_none() => {
            "make it a component that is the exit task of one `dsl.ExitHandler`, around the tasks that it waits for"
        }
        _ => return None,
    };
    Some(help.to_owned())
}
