use kfpod_driver::Severity;

use crate::rule::{Definition, Detect, Explanation};

pub(super) static RULE: Definition = Definition {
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
    detect: Detect::Violation,
};

pub(super) fn half(has_type: bool) -> Explanation {
    let has = if has_type { "a type but no count" } else { "a count but no type" };
    RULE.says(
        format!("the accelerator has {has}, so the task gets none"),
        "call both `task.set_accelerator_type()` and `task.set_accelerator_limit()`",
    )
}
