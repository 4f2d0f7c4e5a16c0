use kfpod_driver::Severity;

use crate::rule::{Definition, Detect, Explanation};

pub(crate) static RULE: Definition = Definition {
    name: "component-syntax",
    severity: Severity::Error,
    summary: "A component is written for a newer Python than its image has.",
    why: "The function compiles on your machine and runs on the image's Python. Only an official `python:3.N` image shows its\n\
          version.",
    backend: None,
    bad: r#"
@dsl.component(base_image="python:3.9")
def step():
    print(isinstance(1, int))
    def show(text: str | None): ...

@dsl.pipeline
def pipeline():
    step()
"#,
    good: r#"
@dsl.component(base_image="python:3.12")
def step():
    print(isinstance(1, int))
    def show(text: str | None): ...

@dsl.pipeline
def pipeline():
    step()
"#,
    detect: Detect::Elsewhere,
};

pub(crate) fn unparsed(reason: &str) -> Explanation {
    RULE.says(
        format!("the task cannot parse the source: {reason}"),
        "use a `base_image` with the Python that you write for, or rewrite this code",
    )
}

pub(crate) fn annotation(python: u8, since: u8) -> Explanation {
    RULE.says(
        format!("this type needs Python 3.{since}, and the image has Python 3.{python}"),
        format!("use `base_image=\"python:3.{since}\"` or later, or write it with `Optional`, `Union`, `List` or `Dict` of `typing`"),
    )
}
