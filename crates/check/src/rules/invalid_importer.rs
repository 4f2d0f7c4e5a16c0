use kfpod_driver::Severity;
use kfpod_pipeline::{Cause, Problem, StockCause};

use super::{Definition, Detect};

pub(super) const RULE: Definition = Definition {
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
    detect: Detect::Problem(help),
};

fn help(problem: &Problem) -> Option<String> {
    let Cause::Stock(cause) = problem.cause else { return None };
    let help = match cause {
        StockCause::ImporterSource => {
            "move the importer into an inner `@dsl.pipeline`, with a `str` input that gets the whole URI from an input, an item or a task"
        }
        StockCause::ImporterUri => {
            "change `artifact_uri` of `dsl.importer()`, or fetch the file in a component"
        }
        _ => return None,
    };
    Some(help.to_owned())
}
