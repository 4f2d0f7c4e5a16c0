use kfpod_driver::Severity;

use crate::rule::{Definition, Detect, Explanation};

pub(super) static RULE: Definition = Definition {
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
    detect: Detect::Violation,
};

pub(super) fn explain(first_argument: Option<&str>) -> Explanation {
    let outcome = match first_argument {
        None => String::new(),
        Some(flag) if flag.starts_with('-') => format!(": it tries to run {flag:?}"),
        Some(word) => format!(": it runs {word:?}"),
    };
    RULE.says(
        format!("the container has no command, and KFP never uses the image's entrypoint{outcome}"),
        "repeat the image's entrypoint as `command` of `dsl.ContainerSpec()`",
    )
}
