use kfpod_driver::{Code, Severity};
use kfpod_pipeline::{Cause, Problem};

use super::{Definition, Detect};
use crate::python;

pub(super) const RULE: Definition = Definition {
    name: "none-refused",
    severity: Severity::Error,
    summary: "None reaches a place where the backend refuses it.",
    why: "A claim always needs a name. Before 2.15.0, no setting takes None. And the SDK makes an optional input a\n\
          required one inside a loop, a condition or an exit handler, so a run that leaves it out fails there.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline(tolerations: Optional[list] = None):
    with dsl.ParallelFor([1, 2]):
        kubernetes.add_toleration_json(train(), tolerations)
"#,
    good: r#"
@dsl.pipeline
def pipeline(tolerations: list = []):
    with dsl.ParallelFor([1, 2]):
        kubernetes.add_toleration_json(train(), tolerations)
"#,
    detect: Detect::Problem(help),
};

fn help(problem: &Problem) -> Option<String> {
    matches!(problem.cause, Cause::NullInput | Cause::Value(Code::NullValue))
        .then_some(problem.stage?)?;
    Some(
        match problem
            .origin
            .as_ref()
            .filter(|origin| python::is_input(origin))
            .and_then(python::last_key)
        {
            Some(input) => format!(
                "give the input `{input}` a default other than None, or a value in every run"
            ),
            None => format!("give {} a value other than None", python::source_of(&problem.path)),
        },
    )
}
