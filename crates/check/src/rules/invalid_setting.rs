use kfpod_driver::{Code, Severity};
use kfpod_pipeline::Problem;

use crate::python;
use crate::rule::{Definition, Detect, Explanation};

pub(super) static RULE: Definition = Definition {
    name: "invalid-setting",
    severity: Severity::Error,
    summary: "KFP's driver or the API server refuses a value.",
    why: "The SDK passes most strings through unread. The task fails when its turn comes, which can be hours into the run.\n\
          Argo's variables, such as `{{workflow.uid}}`, are filled in before a value is checked.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline():
    kubernetes.add_pod_label(train(), "owner", "vision team")
"#,
    good: r#"
@dsl.pipeline
def pipeline():
    kubernetes.add_pod_label(train(), "owner", "vision-team")
"#,
    detect: Detect::Violation,
};

/// Text in place of a toleration fails the driver, and in place of a resource claim has no effect.
pub(super) fn json_text(problem: &Problem) -> Explanation {
    let field = problem.path.fields().last().unwrap_or_default();
    let rule = if problem.stage.is_some() { &RULE } else { &super::ineffective_setting::RULE };
    rule.says(
        format!("{field} is text, and KFP takes only an object or a list"),
        python::fix_for(Code::JsonText, problem),
    )
}
