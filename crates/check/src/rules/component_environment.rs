use kfpod_driver::Severity;

use crate::rule::{Definition, Detect, Explanation};

pub(crate) static RULE: Definition = Definition {
    name: "component-environment",
    severity: Severity::Warning,
    summary: "A component reads an environment variable whose name its task spells differently.",
    why: "`os.environ[NAME]` raises `KeyError` unless the image or a webhook sets that name too.",
    backend: None,
    bad: r#"
@dsl.component(base_image="python:3.12")
def step():
    import os
    print(os.environ["DATABASE_URL"])

@dsl.pipeline
def pipeline():
    step().set_env_variable("DATABASE_URI", "db")
"#,
    good: r#"
@dsl.component(base_image="python:3.12")
def step():
    import os
    print(os.environ["DATABASE_URL"])

@dsl.pipeline
def pipeline():
    step().set_env_variable("DATABASE_URL", "db")
"#,
    detect: Detect::Elsewhere,
};

pub(crate) fn explain(read: &str, set: &str) -> Explanation {
    RULE.says(
        format!("the code reads the variable {read:?}, but the task sets {set:?}"),
        "use the same name in both places",
    )
}
