use kfpod_driver::Severity;
use kfpod_pipeline::Problem;
use kfpod_pipeline::violation::{Passed, TooLarge};

use crate::rule::{Definition, Detect, Explanation};

pub(super) static RULE: Definition = Definition {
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
    detect: Detect::Violation,
};

pub(super) fn explain(kind: &TooLarge, problem: &Problem) -> Explanation {
    const SPLIT: &str = "split the pipeline, or move the components' code into their images";
    let release = problem.release.unwrap_or_default();
    match *kind {
        TooLarge::Upload(_, limit) => RULE.says(format!("the file is larger than the {} MiB that an upload may have", limit >> 20), SPLIT),
        TooLarge::Annotations(bytes, limit) => RULE.says(format!("KFP {release} keeps all components in annotations, which come to about {} KiB and may have {} KiB", bytes >> 10, limit >> 10), SPLIT),
        TooLarge::Workflow(bytes, limit) => RULE.says(format!("the Workflow comes to about {} KiB, and etcd stores at most {} KiB by default", bytes >> 10, limit >> 10), SPLIT),
        TooLarge::Argument(passed, bytes, limit) => {
            let (what, help) = describe(passed, problem);
            RULE.says(format!("KFP passes {what} as one argument of {} KiB, and Linux allows {} KiB", bytes >> 10, limit >> 10), help)
        }
        TooLarge::Variable(passed, bytes, limit) => {
            let (what, help) = describe(passed, problem);
            RULE.says(format!("KFP {release} puts {what} twice into one variable, which comes to about {} KiB, and Linux allows {} KiB", bytes >> 10, limit >> 10), help)
        }
    }
}

/// What is passed, and how to make it smaller.
fn describe(passed: Passed, problem: &Problem) -> (&'static str, &'static str) {
    const ARTIFACT: &str =
        "pass the data as an artifact, or as the URI of a file, and not as a parameter";
    match passed {
        Passed::Parameters => ("the run's parameters", ARTIFACT),
        Passed::Task => ("the task and its constants", ARTIFACT),
        Passed::Inputs => ("the task's inputs", ARTIFACT),
        Passed::Component if problem.path.fields().eq(["root"]) => (
            "the outermost pipeline",
            "pass large constants as artifacts, or move some tasks into an inner pipeline",
        ),
        Passed::Component => ("the component", "move some of these tasks into an inner pipeline"),
        Passed::Container => {
            ("the container and its command", "move the component's code into its image")
        }
        Passed::Config => ("the Kubernetes config", "move the large setting into a config map"),
    }
}
