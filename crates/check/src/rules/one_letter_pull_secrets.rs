use kfpod_driver::Severity;
use kfpod_pipeline::TaskPod;
use kfpod_types::FieldPath;

use crate::context::Context;
use crate::help::Help;
use crate::rule::{Definition, Detect, Hit};

pub(super) static RULE: Definition = Definition {
    name: "one-letter-pull-secrets",
    severity: Severity::Warning,
    summary: "The pull secrets are the letters of one name.",
    why: "`set_image_pull_secrets` takes a list. Given a string, it makes a secret of each character, and the kubelet\n\
          pulls without credentials.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline():
    kubernetes.set_image_pull_secrets(train(), "regcred")
"#,
    good: r#"
@dsl.pipeline
def pipeline():
    kubernetes.set_image_pull_secrets(train(), ["regcred"])
"#,
    detect: Detect::Pod(find),
};

fn find(pod: &TaskPod, _: &Context) -> Vec<Hit> {
    let Some(name) = spelled_name(pod) else { return Vec::new() };
    let origin = pod.origin(&FieldPath::default().field("spec").field("imagePullSecrets").index(0));
    vec![Hit {
        path: origin.path,
        origin: None,
        message: format!("each letter of {name:?} has become a pull secret of its own"),
        help: Help::Call(format!(
            "give `kubernetes.set_image_pull_secrets()` a list: `[{name:?}]`"
        )),
    }]
}

/// The name that the pod's pull secrets spell. Two short names may be meant.
fn spelled_name(pod: &TaskPod) -> Option<String> {
    let secrets =
        pod.pod.spec.as_ref()?.image_pull_secrets.as_ref().filter(|secrets| secrets.len() > 2)?;
    secrets
        .iter()
        .map(|secret| Some(secret.name.as_str()).filter(|name| name.chars().count() == 1))
        .collect()
}
