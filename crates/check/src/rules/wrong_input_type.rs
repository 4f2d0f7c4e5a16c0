use kfpod_driver::Severity;
use kfpod_pipeline::{Problem, StockCause};

use super::{Definition, Detect};
use crate::python;

pub(super) const RULE: Definition = Definition {
    name: "wrong-input-type",
    severity: Severity::Error,
    summary: "A value does not have the type of the input that it goes to.",
    why: "The SDK cannot check the type of a loop item's field, or of the items of a plain `list`. KFP's driver does, when\n\
          the task's turn comes.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline():
    with dsl.ParallelFor([{"scores": [1, 2]}, {"scores": 3}]) as run:
        compare(results=run.scores)
"#,
    good: r#"
@dsl.pipeline
def pipeline():
    with dsl.ParallelFor([{"scores": [1, 2]}, {"scores": [3]}]) as run:
        compare(results=run.scores)
"#,
    detect: Detect::Problem(help),
};

fn help(problem: &Problem) -> Option<String> {
    (problem.cause == StockCause::InputType.into()).then(|| {
        let input = python::last_key(&problem.path).unwrap_or_default();
        format!("change the value that goes to `{input}`, or the type that the component declares for it")
    })
}
