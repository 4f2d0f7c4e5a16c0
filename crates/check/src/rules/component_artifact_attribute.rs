use kfpod_driver::Severity;

use crate::rule::{Definition, Detect, Explanation};

pub(crate) static RULE: Definition = Definition {
    name: "component-artifact-attribute",
    severity: Severity::Error,
    summary: "A component reads an attribute that its artifact does not have.",
    why: "Python raises `AttributeError`. An `Input[Artifact]` may be of any class, so there the finding is a warning.",
    backend: None,
    bad: r#"
@dsl.component(base_image="python:3.12")
def step(model: dsl.Output[dsl.Model]):
    print(model.paht)

@dsl.pipeline
def pipeline():
    step()
"#,
    good: r#"
@dsl.component(base_image="python:3.12")
def step(model: dsl.Output[dsl.Model]):
    print(model.path)

@dsl.pipeline
def pipeline():
    step()
"#,
    detect: Detect::Elsewhere,
};

pub(crate) fn explain(class: &str, name: &str, known: &[&str]) -> Explanation {
    let suggestion = kfpod_spec::suggestion(name, known.iter().copied());
    RULE.says(
        format!("`{class}` has no attribute `{name}`{suggestion}"),
        "an artifact's file is at `.path`, and your own values go in `.metadata`",
    )
}
