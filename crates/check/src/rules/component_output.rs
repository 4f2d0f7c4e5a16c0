use kfpod_component::OutputFault;
use kfpod_driver::Severity;

use crate::rule::{Definition, Detect, Explanation};

pub(crate) static RULE: Definition = Definition {
    name: "component-output",
    severity: Severity::Error,
    summary: "A component's function does not do what its signature declares.",
    why: "The SDK's executor raises on a result of another type or length, and KFP's launcher fails the task if an output\n\
          parameter was not written. Both happen after the function has done its work.",
    backend: None,
    bad: r#"
@dsl.component(base_image="python:3.12")
def step() -> int:
    print(3)

@dsl.pipeline
def pipeline():
    step()
"#,
    good: r#"
@dsl.component(base_image="python:3.12")
def step() -> int:
    return 3

@dsl.pipeline
def pipeline():
    step()
"#,
    detect: Detect::Elsewhere,
};

pub(crate) fn explain(fault: &OutputFault) -> Explanation {
    match fault {
        OutputFault::NoResult { is_on_some_paths: false } => RULE.says(
            "the function declares a result and never returns one",
            "return the value, or remove the return annotation",
        ),
        OutputFault::NoResult { is_on_some_paths: true } => RULE.says(
            "some paths of the function end without the result that it declares",
            "return a value or raise on every path",
        ),
        OutputFault::Undeclared => RULE.says(
            "the function returns a value and declares none",
            "add a return annotation, such as `-> str`, or return nothing",
        ),
        OutputFault::WrongType { field, expected, found } => {
            let subject = field
                .as_ref()
                .map_or("the result".to_owned(), |field| format!("the field `{field}`"));
            RULE.says(
                format!("{subject} is declared as `{expected}`, but this gives `{found}`"),
                "convert the value, or change the annotation",
            )
        }
        OutputFault::WrongLength { expected, found } => RULE.says(
            format!("the result's length is {found}, but its `NamedTuple` declares {expected}"),
            "return one item for each field",
        ),
        OutputFault::MissingField { field } => RULE.says(
            format!("the result has no field `{field}`"),
            "name its fields as the return annotation does, or return a plain tuple",
        ),
        OutputFault::UnwrittenPath { name } => RULE.says(
            format!("the output parameter `{name}` is never written"),
            format!("write its value to the file at `{name}`, or remove the output"),
        ),
        OutputFault::InputPathOfParameter { name } => RULE.says(
            format!("`InputPath` works only for an artifact, and `{name}` has a parameter's type"),
            "annotate it with the plain type, and use the value itself",
        ),
    }
}
