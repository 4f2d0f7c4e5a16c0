use kfpod_driver::Severity;
use kfpod_policy::annotation::NAMESPACE_LABEL;

use crate::answer::Answer;
use crate::rule::{Definition, Detect};

pub(super) static RULE: Definition = Definition {
    name: "webhook-not-enabled",
    severity: Severity::Warning,
    summary: "With `--cluster`: a task or the site policy needs kfpod's webhook, and the namespace has not opted in.",
    why: "The webhook sees only the pods of namespaces with the label `kfpod/webhook=enabled`. Elsewhere the pod runs\n\
          without those settings, and nothing says so.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline():
    kfpod.set_shared_memory(train(), "2Gi")
"#,
    good: r#"
@dsl.pipeline
def pipeline():
    kfpod.set_shared_memory(train(), "2Gi")

# Then run: kubectl label namespace team kfpod/webhook=enabled
"#,
    detect: Detect::Answer(explain),
};

fn explain(answer: &Answer, namespace: &str) -> Option<(String, String)> {
    let Answer::NoWebhook { is_for_policy } = answer else { return None };
    let loss = if *is_for_policy {
        "kfpod's webhook does not apply the site policy"
    } else {
        "the settings for kfpod's webhook are lost"
    };
    let (key, value) = NAMESPACE_LABEL;
    Some((
        format!("{loss}, because the namespace {namespace} has not opted in"),
        format!(
            "with the webhook installed, run `kubectl label namespace {namespace} {key}={value}`"
        ),
    ))
}
