use kfpod_driver::Severity;
use kfpod_pipeline::violation::Condition;

use crate::rule::{Definition, Detect, Explanation};

pub(super) static RULE: Definition = Definition {
    name: "invalid-condition",
    severity: Severity::Error,
    summary: "KFP's driver cannot evaluate the condition of a `dsl.If`.",
    why: "The SDK writes a condition in the language CEL, and does not check it. A comparison of two types, or a string\n\
          with a quote or a backslash in it, fails only when the run reaches the branch.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline(epochs: int = 3):
    with dsl.If(epochs == "3"):
        train()
"#,
    good: r#"
@dsl.pipeline
def pipeline(epochs: int = 3):
    with dsl.If(epochs == 3):
        train()
"#,
    detect: Detect::Violation,
};

pub(super) fn explain(kind: &Condition) -> Explanation {
    const SAME_TYPE: &str = "in `dsl.If`, compare the input or output with a value of its own type";
    const SYNTAX: &str = "in `dsl.If`, compare the input or output with a value of its own type, and pass a string with a quote or a backslash in it as an input of the pipeline";
    match kind {
        Condition::Syntax(rest) if rest.is_empty() => RULE.says("the condition ends too early for CEL", SYNTAX),
        Condition::Syntax(rest) => RULE.says(format!("CEL cannot parse the condition from {rest:?} on"), SYNTAX),
        Condition::Undeclared(name) => RULE.says(format!("CEL does not know the name {name:?} in the condition"), "write an input as `inputs.parameter_values['name']`, put a string in quotes, and call only CEL's own functions"),
        Condition::Compared(left, right) => RULE.says(format!("CEL cannot compare the types {left} and {right}"), SAME_TYPE),
        Condition::Converted(function, value) => RULE.says(format!("CEL's {function}() does not take {value}"), SAME_TYPE),
        Condition::NotBool(kind) => RULE.says(format!("the condition has the type {kind}, and KFP needs a bool"), SAME_TYPE),
    }
}
