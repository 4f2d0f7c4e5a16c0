use kfpod_driver::{Code, Severity};
use kfpod_pipeline::{Cause, Problem};

use super::{Definition, Detect};
use crate::python;

pub(super) const RULE: Definition = Definition {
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
    detect: Detect::Problem(help),
};

fn help(problem: &Problem) -> Option<String> {
    let source = || python::source_of(&problem.path);
    let field_of_item = python::last_key(&problem.path)
        .and_then(|name| Some(name.rsplit_once("-subvar-")?.1.to_owned()));
    let is_nested = problem.task.as_ref().is_some_and(|task| task.contains('/'));
    Some(match (&problem.cause, field_of_item) {
        (Cause::Value(Code::UnknownVolume), _) => "add the volume to the same task, as with `kubernetes.empty_dir_mount()`, or correct `volume_mounts`".to_owned(),
        (Cause::Value(Code::BadReference), Some(field)) => format!("move the task into an inner `@dsl.pipeline`, and pass the item's `{field}` to an input of that"),
        (Cause::Value(Code::BadReference), None) if is_nested => format!("move the task into an inner `@dsl.pipeline`, with an input of its own for {}", source()),
        (Cause::Value(Code::BadReference), None) => format!("give {} an input of the pipeline, or the output of an earlier task", source()),
        _ => return None,
    })
}
