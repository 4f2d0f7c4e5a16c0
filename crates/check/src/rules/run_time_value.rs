use kfpod_driver::Severity;
use kfpod_pipeline::violation::RunTime;

use crate::rule::{Definition, Detect, Explanation};

pub(super) static RULE: Definition = Definition {
    name: "run-time-value",
    severity: Severity::Note,
    summary: "A setting could not be checked, because its value is known only at run time.",
    why: "The value is a task's output, a required input, or a fact of the run. Give an example with `-p` or\n\
          `--task-output` to have it checked.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline(secret: str):
    kubernetes.use_secret_as_volume(train(), secret, "/login")
"#,
    good: r#"
@dsl.pipeline
def pipeline(secret: str = "lake-login"):
    kubernetes.use_secret_as_volume(train(), secret, "/login")
"#,
    detect: Detect::Violation,
};

pub(super) const HELP: &str = "to check it, give a value with `-p` or `--task-output`";

pub(super) fn explain(kind: &RunTime) -> Explanation {
    match kind {
        RunTime::Setting(field, source) => {
            RULE.says(format!("{field} depends on {source}, which is known only at run time"), HELP)
        }
        RunTime::Amount => {
            RULE.says("depends on a value that is known only at run time, so it is left out", HELP)
        }
        RunTime::LoopLength => RULE.says(
            "the loop's list is known only at run time, and dsl.Collected fails if it is empty",
            HELP,
        ),
    }
}
