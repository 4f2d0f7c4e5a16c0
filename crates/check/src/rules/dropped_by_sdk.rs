use kfpod_driver::Severity;
use serde::Deserialize;

use crate::rule::{Definition, Detect, Rule};

pub(super) static RULE: Definition = Definition {
    name: "dropped-by-sdk",
    severity: Severity::Warning,
    summary: "In a Python file: the SDK leaves a setting out of the compiled file.",
    why: "It drops every Kubernetes setting of an importer, a JSON node affinity when a second one is added, and the\n\
          `tolerationSeconds` of a literal JSON toleration. It takes `item.name` in a loop for its own attribute. The compiled\n\
          file shows none of this.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline():
    source = dsl.importer("s3://lake/rows", dsl.Dataset)
    kubernetes.add_node_selector(source, "pool", "cpu")
    score(data=source.output)
"#,
    good: r#"
@dsl.component(base_image="python:3.12", packages_to_install=["s3fs"])
def fetch(uri: str, data: dsl.Output[dsl.Dataset]):
    import s3fs
    s3fs.S3FileSystem().get(uri, data.path)

@dsl.pipeline
def pipeline():
    source = fetch(uri="s3://lake/rows")
    kubernetes.add_node_selector(source, "pool", "cpu")
    score(data=source.output)
"#,
    detect: Detect::Elsewhere,
};

pub(crate) fn rule() -> Rule {
    Rule(&RULE)
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Dropped {
    Importer,
    ItemName,
    Replaced,
    TolerationSeconds,
}

impl Dropped {
    /// The message and the fix.
    pub(crate) fn explain(self) -> (&'static str, &'static str) {
        match self {
            Self::Importer => (
                "the SDK drops this setting, because the task is an importer",
                "fetch the file in a component and make the call on that task, or ask for a site policy for the role `importer`",
            ),
            Self::ItemName => (
                "`.name` of a loop's item is the SDK's own name for the item, so the task gets that text and not the field",
                "give the field another key, such as `label`, or pass the whole item and read the field in the component",
            ),
            Self::Replaced => (
                "the SDK drops this setting, because a later call on the task replaces it",
                "put both into one call",
            ),
            Self::TolerationSeconds => (
                "the SDK drops `tolerationSeconds`, so the taint is tolerated for ever",
                "call `kubernetes.add_toleration()` with `toleration_seconds`",
            ),
        }
    }
}
