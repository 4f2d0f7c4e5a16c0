use kfpod_driver::Severity;
use kfpod_pipeline::{Problem, StockCause};

use super::{Definition, Detect};

pub(super) const RULE: Definition = Definition {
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
    detect: Detect::Problem(help),
};

fn help(problem: &Problem) -> Option<String> {
    (problem.cause == StockCause::SharedComponent.into())
        .then(|| "make the two containers differ, as with `task.set_env_variable()`".to_owned())
}
