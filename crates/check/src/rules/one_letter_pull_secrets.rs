use kfpod_driver::Severity;
use kfpod_pipeline::TaskPod;
use kfpod_spec::paths;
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

fn find(pod: &TaskPod, context: &Context) -> Vec<Hit> {
    let secrets = pod.pod.spec.iter().flat_map(|spec| spec.image_pull_secrets.iter().flatten());
    let Some(letters) = spelled(secrets.map(|secret| secret.name.as_str())) else {
        return Vec::new();
    };
    let origin = pod.origin(&FieldPath::default().field("spec").field("imagePullSecrets").index(0));
    // A pod has each secret once, so only the config has the letters that repeat.
    #[expect(deprecated, reason = "every SDK writes a literal name to this field")]
    let name = paths::config_label(&origin.path)
        .and_then(|label| context.run.pipeline().configs().get(label))
        .and_then(|config| {
            spelled(config.image_pull_secret.iter().map(|secret| secret.secret_name.as_str()))
        });
    // Two short names may be meant.
    if name.as_ref().unwrap_or(&letters).chars().count() < 3 {
        return Vec::new();
    }
    let (name, list) = match name {
        Some(name) => (format!("{name:?}"), format!("a list: `[{name:?}]`")),
        None => ("a name".to_owned(), "that name in a list".to_owned()),
    };
    vec![Hit {
        path: origin.path,
        origin: None,
        message: format!("each letter of {name} has become a pull secret of its own"),
        help: Help::Call(format!("give `kubernetes.set_image_pull_secrets()` {list}")),
    }]
}

/// The word that the names spell, if each is one letter.
fn spelled<'a>(names: impl Iterator<Item = &'a str>) -> Option<String> {
    names.map(|name| (name.chars().count() == 1).then_some(name)).collect()
}
