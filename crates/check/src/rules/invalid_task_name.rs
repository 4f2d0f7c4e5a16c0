use kfpod_driver::Severity;
use kfpod_pipeline::Problem;
use kfpod_pipeline::violation::TaskName;

use crate::rule::{Definition, Detect, Explanation};

pub(super) static RULE: Definition = Definition {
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
    detect: Detect::Violation,
};

pub(super) fn explain(kind: &TaskName, problem: &Problem) -> Explanation {
    let release = problem.release.unwrap_or_default();
    let message = match kind {
        TaskName::Taken(name) => {
            format!("KFP adds an Argo task {name:?} for this task, and another task has that name")
        }
        TaskName::LeadingDigit(name) => {
            format!("Argo refuses the task name {name:?}, which starts with a digit")
        }
        TaskName::Characters(name) => {
            format!("Argo refuses the name {name:?}: it takes only letters, digits and hyphens")
        }
        TaskName::TooLong(name, limit) => format!(
            "a name that KFP makes for this task is {} over Argo's limit of {limit} characters: {name}",
            name.len().saturating_sub(*limit)
        ),
        TaskName::AnnotationKey(name, room) => format!(
            "KFP {release} puts the component's name {name:?} into an annotation's key, which has room for {room} of its {} characters",
            name.len()
        ),
    };
    RULE.says(message, "rename the component's function or the inner pipeline; a display name does not change the task's name")
}
