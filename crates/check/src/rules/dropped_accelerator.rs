use kfpod_driver::Severity;
use kfpod_pipeline::{Cause, Problem, StockCause};

use super::{Definition, Detect};
use crate::python;

pub(super) const RULE: Definition = Definition {
    name: "dropped-accelerator",
    severity: Severity::Warning,
    summary: "The task asks for an accelerator and runs without one.",
    why: "KFP needs both a type and a count, and reads a count from a numeric input as none.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline(gpus: int = 2):
    train().set_accelerator_type("nvidia.com/gpu").set_accelerator_limit(gpus)
"#,
    good: r#"
@dsl.pipeline
def pipeline(gpus: str = "2"):
    train().set_accelerator_type("nvidia.com/gpu").set_accelerator_limit(gpus)
"#,
    detect: Detect::Problem(help),
};

fn help(problem: &Problem) -> Option<String> {
    match problem.cause {
        Cause::HalfAccelerator => Some(
            "call both `task.set_accelerator_type()` and `task.set_accelerator_limit()`".to_owned(),
        ),
        Cause::Stock(StockCause::InputReadAsEmpty) if problem.stage.is_none() => {
            Some(python::fix(problem))
        }
        _ => None,
    }
}
