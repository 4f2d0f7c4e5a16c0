use kfpod_driver::Severity;
use kfpod_pipeline::Pipeline;

use crate::rule::{Definition, Detect, Hit};

pub(super) static RULE: Definition = Definition {
    name: "credential-in-file",
    severity: Severity::Warning,
    summary: "The file holds a token or a private key.",
    why: "Whoever can see the pipeline or one of its runs can read it. Only tokens with a well-known prefix and PEM keys\n\
          are found, and kfpod's reports never show one.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline():
    train().set_env_variable("HF_TOKEN", "hf_" + "aB3dE" * 6 + "fG7h")
"#,
    good: r#"
@dsl.pipeline
def pipeline():
    kubernetes.use_secret_as_env(train(), "hugging-face", {"token": "HF_TOKEN"})
"#,
    detect: Detect::File(find),
};

fn find(pipeline: &Pipeline) -> Vec<Hit> {
    let found = pipeline.find_texts(kfpod_document::credential_kind);
    let hits = found.into_iter().map(|(path, kind)| Hit {
        path,
        origin: None,
        message: format!("this holds {kind}"),
        help: "revoke it, keep the new one in a secret, and use `kubernetes.use_secret_as_env()`"
            .into(),
    });
    hits.collect()
}
