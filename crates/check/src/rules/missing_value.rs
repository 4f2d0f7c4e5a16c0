use kfpod_driver::Severity;
use kfpod_pipeline::{Cause, Problem, StockCause};

use super::{Definition, Detect};
use crate::python;

pub(super) const RULE: Definition = Definition {
    name: "missing-value",
    severity: Severity::Error,
    summary: "A task needs a value that the backend does not have at that point.",
    why: "An optional input that is left out has no value at all, where Python would have None or a default. A container\n\
          component's placeholder takes only what its task passes. Inside a loop, its list and the fields of an outer\n\
          loop's item are gone.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline(regions: list = ["east", "west"]):
    with dsl.ParallelFor(regions):
        compare(results=regions)
"#,
    good: r#"
@dsl.pipeline
def pipeline(regions: list = ["east", "west"], all_regions: list = ["east", "west"]):
    with dsl.ParallelFor(regions):
        compare(results=all_regions)
"#,
    detect: Detect::Problem(help),
};

fn help(problem: &Problem) -> Option<String> {
    let Cause::Stock(cause) = problem.cause else { return None };
    let input = python::last_key(&problem.path).unwrap_or_default();
    let help = match cause {
        StockCause::OmittedInput if python::is_input(&problem.path) => {
            &format!("give the input `{input}` a default other than None, or a value in every run")
        }
        StockCause::OmittedInput | StockCause::InputLeftOut => {
            &format!("pass a value other than None for `{input}` where the task is made")
        }
        StockCause::MissingArtifact if python::is_input(&problem.path) => {
            &format!("make `{input}` a `str` with a URI, and give that to `dsl.importer()`")
        }
        StockCause::MissingArtifact => {
            &format!("pass an artifact for `{input}` where the task is made")
        }
        StockCause::ListInItsLoop => {
            "loop over one input, and give the tasks in the loop a second input with the same list"
        }
        StockCause::ItemFieldInLoop => {
            "move the inner loop into a `@dsl.pipeline`, and pass the item's field to an input of that"
        }
        _ => return None,
    };
    Some(help.to_owned())
}
