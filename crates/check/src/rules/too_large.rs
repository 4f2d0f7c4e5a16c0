use kfpod_driver::Severity;
use kfpod_pipeline::{Problem, StockCause};

use super::{Definition, Detect};

pub(super) const RULE: Definition = Definition {
    name: "too-large",
    severity: Severity::Error,
    summary: "A value, a component or the whole pipeline is past a limit of Linux or Kubernetes.",
    why: "KFP hands values and specs from pod to pod as arguments, each of which may have 128 KiB, and it keeps the whole\n\
          pipeline in one Kubernetes object. The sizes are estimates of the JSON that KFP writes.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline():
    train(data="x" * 200_000)
"#,
    good: r#"
@dsl.pipeline
def pipeline():
    score(data=dsl.importer("s3://lake/table.csv", dsl.Dataset).output)
"#,
    detect: Detect::Problem(help),
};

fn help(problem: &Problem) -> Option<String> {
    (problem.cause == StockCause::TooLarge.into()).then(|| {
        let help = match problem.path.fields().collect::<Vec<_>>().as_slice() {
            [] | ["root"] => "split the pipeline, or move the components' code into their images",
            ["deploymentSpec", ..] => "move the component's code into its image",
            ["components"] | ["root", "dag"] => "move some of these tasks into an inner pipeline",
            ["platforms", ..] => "move the large setting into a config map",
            _ => "pass the data as an artifact, or as the URI of a file, and not as a parameter",
        };
        help.to_owned()
    })
}
