use kfpod_driver::Severity;
use kfpod_pipeline::Problem;

use crate::help::Help;
use crate::python;
use crate::rule::{Definition, Detect, Explanation};

pub(super) static RULE: Definition = Definition {
    name: "bad-reference",
    severity: Severity::Error,
    summary: "A task names an input, an output or a volume that does not exist.",
    why: "A task sees only the inputs of the DAG that encloses it. The SDK does not forward a loop item's field to a\n\
          setting, or a resource's input into a loop. An inner pipeline gets its arguments in every case.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline():
    with dsl.ParallelFor([{"disk": "east"}, {"disk": "west"}]) as site:
        kubernetes.mount_pvc(train(), site.disk, "/data")
"#,
    good: r#"
@dsl.pipeline
def train_on(disk: str):
    kubernetes.mount_pvc(train(), disk, "/data")

@dsl.pipeline
def pipeline():
    with dsl.ParallelFor([{"disk": "east"}, {"disk": "west"}]) as site:
        train_on(disk=site.disk)
"#,
    detect: Detect::Violation,
};

pub(super) fn explain(reason: &str, problem: &Problem) -> Explanation {
    // The SDK has the block around a loop over literals pass in the field, wherever the task is.
    if python::last_key(&problem.path).is_some_and(|name| name.contains("-subvar-")) {
        return RULE.says(
            format!("the SDK looks for a field of the loop's item outside the loop: {reason}"),
            "move the whole `dsl.ParallelFor` into an inner `@dsl.pipeline`, or make its list an input of the pipeline",
        );
    }
    let source = python::source_of(&problem.path);
    let help = if problem.task.as_ref().is_some_and(|task| task.is_nested()) {
        format!(
            "move the task into an inner `@dsl.pipeline`, with an input of its own for {source}"
        )
    } else {
        format!("give {source} an input of the pipeline, or the output of an earlier task")
    };
    RULE.says(reason, Help::Call(help))
}

pub(super) fn unknown_volume(reason: &str) -> Explanation {
    RULE.says(reason, "add the volume to the same task, as with `kubernetes.empty_dir_mount()`, or correct `volume_mounts`")
}
