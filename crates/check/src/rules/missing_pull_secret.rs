use kfpod_driver::Severity;

use crate::answer::Answer;
use crate::rule::{Definition, Detect};

pub(super) static RULE: Definition = Definition {
    name: "missing-pull-secret",
    severity: Severity::Warning,
    summary: "With `--cluster`: a pull secret does not exist.",
    why: "The kubelet pulls without it, which works only for an image that needs no credentials.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline():
    kubernetes.set_image_pull_secrets(train(), ["regcerd"])
"#,
    good: r#"
@dsl.pipeline
def pipeline():
    kubernetes.set_image_pull_secrets(train(), ["regcred"])
"#,
    detect: Detect::Answer(explain),
};

fn explain(answer: &Answer, namespace: &str) -> Option<(String, String)> {
    let is_for_pulls = matches!(answer, Answer::Object { reference, .. } if reference.is_for_pulls);
    super::missing_object::explain(answer, namespace).filter(|_| is_for_pulls)
}
