use kfpod_driver::Severity;
use kfpod_pipeline::violation::Importer;

use crate::rule::{Definition, Detect, Explanation};

pub(super) static RULE: Definition = Definition {
    name: "invalid-importer",
    severity: Severity::Error,
    summary: "An importer cannot get its URI, or refuses it.",
    why: "An importer has no driver. It reads a constant, or an input of its own pipeline, and fills in nothing. From\n\
          2.4.0 on it takes only the schemes of the stores that KFP can read.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline():
    table = dsl.importer(train(data="s3://lake/table.csv").output, dsl.Dataset)
    score(data=table.output)
"#,
    good: r#"
@dsl.pipeline
def score_table(uri: str):
    score(data=dsl.importer(uri, dsl.Dataset).output)

@dsl.pipeline
def pipeline():
    score_table(uri=train(data="s3://lake/table.csv").output)
"#,
    detect: Detect::Violation,
};

pub(super) fn explain(kind: &Importer) -> Explanation {
    const WHOLE_URI: &str = "move the importer into an inner `@dsl.pipeline`, with a `str` input that gets the whole URI from an input, an item or a task";
    const CHANGE: &str =
        "change `artifact_uri` of `dsl.importer()`, or fetch the file in a component";
    let from = |source| {
        RULE.says(format!("an importer takes its URI only from a constant or from an input of its own pipeline, and not from {source}"), WHOLE_URI)
    };
    let refused =
        |uri: &str, fault, help| RULE.says(format!("KFP cannot import {uri:?}: {fault}"), help);
    match kind {
        Importer::FromItemField => from("a field of a loop's item"),
        Importer::FromOutput => from("a task's output"),
        Importer::FromFormatString => from("an f-string"),
        Importer::EmptyUri => refused("", "it needs a string with a URI", CHANGE),
        Importer::OciWithoutModel(uri) => refused(
            uri,
            "only a dsl.Model can come from an OCI registry",
            "give `dsl.importer()` `artifact_class=dsl.Model`",
        ),
        Importer::OciToWorkspace(uri) => refused(
            uri,
            "an OCI image cannot go to the workspace",
            "in place of `download_to_workspace`, pass the model to each component that reads it",
        ),
        Importer::Scheme(uri, has_placeholder) => refused(
            uri,
            "the URI has to start with gs://, s3:// or minio://, and a bucket",
            if *has_placeholder { WHOLE_URI } else { CHANGE },
        ),
    }
}
