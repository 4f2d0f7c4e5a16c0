use kfpod_driver::Severity;
use kfpod_pipeline::{Cause, Problem, StockCause};

use super::{Definition, Detect};

pub(super) const RULE: Definition = Definition {
    name: "changed-value",
    severity: Severity::Warning,
    summary: "A value reaches the task, but not as it was written.",
    why: "KFP fills in an f-string only where it is a component's argument, and before 2.15.0 not every time. It does not\n\
          evaluate `Concat`. It flattens what nested loops collect, and passes one artifact of a list into a loop or an\n\
          inner pipeline.",
    backend: None,
    bad: r#"
@dsl.pipeline
def train_on(table: str):
    train(data=table)

@dsl.pipeline
def pipeline(day: str = "monday"):
    train_on(table=f"s3://lake/{day}")
"#,
    good: r#"
@dsl.pipeline
def train_on(day: str):
    train(data=f"s3://lake/{day}")

@dsl.pipeline
def pipeline(day: str = "monday"):
    train_on(day=day)
"#,
    detect: Detect::Problem(help),
};

fn help(problem: &Problem) -> Option<String> {
    let Cause::Stock(cause) = problem.cause else { return None };
    let help = match cause {
        StockCause::FormatString if problem.stage.is_some() || problem.fixed_in.is_some() => {
            "pass the parts as inputs of their own, and join them inside the component"
        }
        StockCause::FormatString => {
            "pass the parts as inputs of their own, and write the f-string as a component's argument"
        }
        StockCause::CommandPlaceholder => {
            "pass each input as an argument of its own, and join or test them in the command"
        }
        StockCause::FlatList => {
            "declare the input as a flat list, or collect the inner loop in a component"
        }
        StockCause::ListCutToOne => {
            "give the list straight to a component, outside any block or inner pipeline"
        }
        _ => return None,
    };
    Some(help.to_owned())
}
