use kfpod_driver::{Code, Severity};
use kfpod_pipeline::{Cause, Problem};

use super::{Definition, Detect};
use crate::python;

pub(super) const RULE: Definition = Definition {
    name: "ignored-setting",
    severity: Severity::Warning,
    summary: "The backend leaves a setting out, and says nothing.",
    why: "No release applies pod affinity or shared memory, and an older one skips what came after it. KFP also drops a\n\
          negative deadline, and a selector or an affinity that is not an object.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline(selector: str = '{"disk": "ssd"}'):
    kubernetes.add_node_selector_json(train(), selector)
"#,
    good: r#"
@dsl.pipeline
def pipeline(selector: dict = {"disk": "ssd"}):
    kubernetes.add_node_selector_json(train(), selector)
"#,
    detect: Detect::Problem(help),
};

fn help(problem: &Problem) -> Option<String> {
    match problem.cause {
        _ if problem.stage.is_some() => None,
        Cause::Value(Code::JsonText | Code::NegativeDeadline) => Some(python::fix(problem)),
        Cause::MissingWebhookLabel => {
            Some("run `kfpod set --via-webhook --in-place` on the compiled file".to_owned())
        }
        _ => super::unsupported_field::avoid_field(problem),
    }
}
