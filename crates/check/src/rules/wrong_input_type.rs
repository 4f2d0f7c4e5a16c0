use kfpod_driver::Severity;
use kfpod_pipeline::violation::InputType;
use kfpod_types::ml_pipelines::parameter_type::ParameterTypeEnum as Type;

use crate::python;
use crate::rule::{Definition, Detect, Explanation};

pub(super) static RULE: Definition = Definition {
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
    detect: Detect::Violation,
};

pub(super) fn explain(kind: &InputType) -> Explanation {
    let (name, fault) = match kind {
        InputType::Mismatch(name, declared, value) => {
            let expected = match declared {
                Type::Boolean => "a bool",
                Type::List => "a list",
                Type::Struct => "a dict",
                _ => "a number",
            };
            (name, format!("takes {expected}, and gets {value}"))
        }
        InputType::NotALiteral(name, value) => {
            (name, format!("gets {value}, which is none of its literals"))
        }
    };
    let name = python::input_name(name);
    RULE.says(
        format!("the input {name:?} {fault}"),
        format!(
            "change the value that goes to `{}`, or the type that the component declares for it",
            name.escape_debug()
        ),
    )
}
