use kfpod_driver::{Code, Severity};
use kfpod_pipeline::Problem;

use super::{Definition, Detect};
use crate::python;

pub(super) const RULE: Definition = Definition {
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
    detect: Detect::Problem(help),
};

fn help(problem: &Problem) -> Option<String> {
    let is_unchecked =
        problem.cause == Code::Unresolved.into() && !python::is_in_annotation(&problem.path);
    is_unchecked.then(|| "to check it, give a value with `-p` or `--task-output`".to_owned())
}
