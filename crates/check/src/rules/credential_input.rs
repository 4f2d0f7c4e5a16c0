use kfpod_driver::Severity;
use kfpod_pipeline::Pipeline;
use kfpod_spec::paths;
use kfpod_types::ml_pipelines::parameter_type::ParameterTypeEnum;

use crate::rule::{Definition, Detect, Hit};

pub(super) static RULE: Definition = Definition {
    name: "credential-input",
    severity: Severity::Warning,
    summary: "An input of the pipeline is named like a password or a token.",
    why: "KFP stores a run's inputs as plain text, and shows them to everyone who can see the run.",
    backend: Some("2.17.0"),
    bad: r#"
@dsl.pipeline
def pipeline(db_password: str):
    train(data=db_password)
"#,
    good: r#"
@dsl.pipeline
def pipeline():
    kubernetes.use_secret_as_env(train(), "database", {"password": "DB_PASSWORD"})
"#,
    detect: Detect::Once(find),
};

/// How such a name ends, without case and separators. A bare `secret` usually names a Kubernetes
/// secret, and most other tokens are a tokenizer's.
const ENDINGS: &str = "password passwd passphrase apikey secretkey secretaccesskey privatekey clientsecret \
    accesstoken authtoken apitoken bearertoken refreshtoken sessiontoken hftoken hubtoken huggingfacetoken \
    gittoken gitlabtoken slacktoken";

fn find(pipeline: &Pipeline) -> Vec<Hit> {
    let inputs = pipeline.root().input_definitions.iter().flat_map(|it| &it.parameters);
    let credentials = inputs.filter(|(name, input)| {
        let name = name.to_lowercase().replace(['_', '-'], "");
        input.parameter_type() == ParameterTypeEnum::String
            && (name == "token" || ENDINGS.split(' ').any(|end| name.ends_with(end)))
    });
    let hits = credentials.map(|(name, _)| Hit {
        path: paths::input(None, name),
        origin: None,
        message: format!(
            "KFP shows the value of the input `{name}` to everyone who can see the run"
        ),
        help: "keep the value in a secret, and use `kubernetes.use_secret_as_env()`".into(),
    });
    hits.collect()
}
