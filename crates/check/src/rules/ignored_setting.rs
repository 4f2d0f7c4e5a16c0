use kfpod_driver::{Code, Severity};
use kfpod_pipeline::Problem;
use kfpod_policy::annotation;

use crate::python;
use crate::rule::{Definition, Detect, Explanation};

pub(crate) static RULE: Definition = Definition {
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
    detect: Detect::Violation,
};

pub(super) fn not_an_object(problem: &Problem) -> Explanation {
    let field = problem.path.fields().last().unwrap_or_default();
    RULE.says(
        format!("KFP drops {field}, because its value is not an object"),
        python::fix_for(Code::JsonText, problem),
    )
}

pub(super) fn deadline(reason: &str, problem: &Problem) -> Explanation {
    RULE.says(format!("KFP sets no deadline: {reason}"), python::fix(problem))
}

pub(super) fn missing_label() -> Explanation {
    RULE.says(
        format!("the webhook never sees this pod, which lacks the label {}=true", annotation::KEY),
        "run `kfpod set --via-webhook --in-place` on the compiled file",
    )
}
