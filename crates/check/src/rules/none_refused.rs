use kfpod_driver::Severity;
use kfpod_pipeline::Problem;
use kfpod_pipeline::violation::{NoneRefused, Taker};

use crate::python;
use crate::rule::{Definition, Detect, Explanation};

pub(super) static RULE: Definition = Definition {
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
    detect: Detect::Violation,
};

pub(super) fn explain(kind: &NoneRefused, problem: &Problem) -> Explanation {
    let release = problem.release.unwrap_or_default();
    let message = match kind {
        NoneRefused::Input(name, _) if problem.release.is_none() => {
            format!("None is passed to {name:?}, which is not an optional input")
        }
        NoneRefused::Input(name, taker) => {
            let taker = match taker {
                Taker::Input => "an input that is not optional",
                Taker::Loop => "a loop",
                Taker::Group => "a condition or an exit handler",
                Taker::Text => "an f-string, an image or a resource",
            };
            format!(
                "{:?} is None, and goes to {taker}, which KFP refuses",
                python::input_name(name)
            )
        }
        NoneRefused::InnerPipeline(name) => format!(
            "None goes to the input {:?} of an inner pipeline, which then has no value for it, not even its default",
            python::input_name(name)
        ),
        NoneRefused::Field(name) => {
            let field = problem.path.fields().last().unwrap_or_default();
            format!(
                "the input {} is None, which leaves {field} empty",
                python::input_name(name).escape_debug()
            )
        }
        NoneRefused::Setting(field) => format!("{field} is None, which KFP {release} refuses"),
    };
    RULE.says(message, help(problem))
}

pub(super) fn help(problem: &Problem) -> String {
    match problem
        .origin
        .as_ref()
        .filter(|origin| python::is_input(origin))
        .and_then(python::last_key)
    {
        Some(input) => {
            format!("give the input `{input}` a default other than None, or a value in every run")
        }
        None => format!("give {} a value other than None", python::source_of(&problem.path)),
    }
}
