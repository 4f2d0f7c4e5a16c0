use kfpod_driver::Severity;
use kfpod_pipeline::{Problem, StockCause};

use super::{Definition, Detect};

pub(super) const RULE: Definition = Definition {
    name: "missing-command",
    severity: Severity::Error,
    summary: "A container has no command.",
    why: "KFP's launcher takes the place of the image's entrypoint, and runs the command that the component gives. Without\n\
          one it runs the first argument, or crashes.",
    backend: None,
    bad: r#"
@dsl.container_component
def migrate():
    return dsl.ContainerSpec(image="flyway/flyway:11", args=["-v"])

@dsl.pipeline
def pipeline():
    migrate()
"#,
    good: r#"
@dsl.container_component
def migrate():
    return dsl.ContainerSpec(image="flyway/flyway:11", command=["flyway"], args=["-v"])

@dsl.pipeline
def pipeline():
    migrate()
"#,
    detect: Detect::Problem(help),
};

fn help(problem: &Problem) -> Option<String> {
    (problem.cause == StockCause::NoCommand.into())
        .then(|| "repeat the image's entrypoint as `command` of `dsl.ContainerSpec()`".to_owned())
}
