use kfpod_driver::Severity;
use kfpod_pipeline::violation::SharedPart;

use crate::rule::{Definition, Detect, Explanation};

pub(super) static RULE: Definition = Definition {
    name: "shared-component",
    severity: Severity::Warning,
    summary: "A component gets the defaults or outputs of another.",
    why: "KFP stores one spec for all components whose containers are equal. Two container components that differ only in\n\
          their defaults both get those of the first.",
    backend: None,
    bad: r#"
def sleeper(name, default):
    def sleep(seconds: str = default):
        return dsl.ContainerSpec("alpine:3", ["sh", "-c", "echo $0"], [dsl.PIPELINE_TASK_EXECUTOR_INPUT_PLACEHOLDER])
    sleep.__name__ = name
    return dsl.container_component(sleep)

@dsl.pipeline
def pipeline():
    sleeper("doze", "1")()
    sleeper("rest", "60")()
"#,
    good: r#"
def sleeper(name, default):
    def sleep(seconds: str = default):
        return dsl.ContainerSpec("alpine:3", ["sh", "-c", "echo $0"], [dsl.PIPELINE_TASK_EXECUTOR_INPUT_PLACEHOLDER])
    sleep.__name__ = name
    return dsl.container_component(sleep)

@dsl.pipeline
def pipeline():
    sleeper("doze", "1")()
    sleeper("rest", "60")().set_env_variable("COMPONENT", "rest")
"#,
    detect: Detect::Violation,
};

pub(super) fn explain(first: &str, part: &SharedPart) -> Explanation {
    let part = match part {
        SharedPart::Default(input) => &format!("default for {input:?}"),
        SharedPart::Passthroughs => "task_config_passthroughs",
        SharedPart::Outputs => "outputs",
    };
    RULE.says(
        format!(
            "this component has the same container as {}, so KFP gives it the {part} of that one",
            first.escape_debug()
        ),
        "make the two containers differ, as with `task.set_env_variable()`",
    )
}
