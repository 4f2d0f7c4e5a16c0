use kfpod_driver::Severity;

use crate::rule::{Definition, Detect, Explanation};

pub(crate) static RULE: Definition = Definition {
    name: "component-unbound-variable",
    severity: Severity::Error,
    summary: "A component reads a local variable before it has a value.",
    why: "Python raises `UnboundLocalError`. A name that a function assigns or imports anywhere is local in all of it. Where only\n\
          some branches leave the variable without a value, the finding is a warning.",
    backend: None,
    bad: r#"
@dsl.component(base_image="python:3.12")
def step() -> int:
    total += 1
    return total

@dsl.pipeline
def pipeline():
    step()
"#,
    good: r#"
@dsl.component(base_image="python:3.12")
def step() -> int:
    total = 0
    total += 1
    return total

@dsl.pipeline
def pipeline():
    step()
"#,
    detect: Detect::Elsewhere,
};

pub(crate) fn explain(name: &str, is_bound_on_some_paths: bool) -> Explanation {
    if is_bound_on_some_paths {
        RULE.says(
            format!("`{name}` has no value here on some paths"),
            format!("assign `{name}` in every branch, or raise in those that do not"),
        )
    } else {
        RULE.says(
            format!("`{name}` is read before it has a value"),
            format!("assign or import `{name}` earlier in the function"),
        )
    }
}
