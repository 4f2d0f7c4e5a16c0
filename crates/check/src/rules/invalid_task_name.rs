use kfpod_driver::Severity;
use kfpod_pipeline::{Problem, StockCause};

use super::{Definition, Detect};

pub(super) const RULE: Definition = Definition {
    name: "invalid-task-name",
    severity: Severity::Error,
    summary: "Argo refuses a name that KFP makes of a task's name.",
    why: "A task is named after its component. KFP adds suffixes such as `-driver` to that name, and Argo takes at most\n\
          128 characters and no digit first.",
    backend: None,
    bad: r#"
@dsl.component(base_image="python:3.12")
def train_driver(): ...

@dsl.pipeline
def pipeline():
    train()
    train_driver()
"#,
    good: r#"
@dsl.component(base_image="python:3.12")
def drive_training(): ...

@dsl.pipeline
def pipeline():
    train()
    drive_training()
"#,
    detect: Detect::Problem(help),
};

fn help(problem: &Problem) -> Option<String> {
    (problem.cause == StockCause::TaskName.into()).then(|| "rename the component's function or the inner pipeline; a display name does not change the task's name".to_owned())
}
