use kfpod_driver::Severity;

use crate::rule::{Definition, Detect, Explanation};

pub(crate) static RULE: Definition = Definition {
    name: "component-undefined-name",
    severity: Severity::Error,
    summary: "A component uses a name that does not exist in its task.",
    why: "The SDK copies only the function into the task. The imports, constants, classes and other functions of your module stay\n\
          behind, and so does the half of the SDK that builds pipelines.",
    backend: None,
    bad: r#"
import json

@dsl.component(base_image="python:3.12")
def step() -> str:
    return json.dumps([1])

@dsl.pipeline
def pipeline():
    step()
"#,
    good: r#"
@dsl.component(base_image="python:3.12")
def step() -> str:
    import json
    return json.dumps([1])

@dsl.pipeline
def pipeline():
    step()
"#,
    detect: Detect::Elsewhere,
};

pub(crate) fn undefined(name: &str, is_in_signature: bool, is_module: bool) -> Explanation {
    let help = if is_in_signature {
        format!(
            "the signature runs before the body's imports, so write a literal, a built-in type or `NamedTuple(\"Outputs\", …)` in the place of `{name}`"
        )
    } else if is_module {
        format!("move `import {name}` into the function")
    } else {
        format!(
            "move the import or the definition of `{name}` into the function, or pass its value as an input"
        )
    };
    RULE.says(format!("`{name}` is not defined in the task, which gets only the function and nothing else of its module"), help)
}

pub(crate) fn authoring(name: &str) -> Explanation {
    let help = match name.rsplit('.').next() {
        Some("ContainerSpec") => {
            "use `@dsl.container_component` for a function that returns a `ContainerSpec`"
        }
        Some("Client") => {
            "use `from kfp.client import Client`, and add `kfp` to `packages_to_install` for its dependencies"
        }
        _ => "move this code to the pipeline's function",
    };
    RULE.says(
        format!(
            "`{name}` does not exist in a task, where the SDK loads only what a component needs"
        ),
        help,
    )
}
