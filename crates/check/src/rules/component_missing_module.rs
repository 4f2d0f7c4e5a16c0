use kfpod_driver::Severity;

use crate::rule::{Definition, Detect, Explanation};

pub(crate) static RULE: Definition = Definition {
    name: "component-missing-module",
    severity: Severity::Error,
    summary: "A component imports a module that its task does not have.",
    why: "An official `python:3.N` image has only the standard library, and the SDK installs kfp without its dependencies. If the\n\
          component lists packages, the finding is a warning. Any other image may hold any module, so only a relative import is found there.",
    backend: None,
    bad: r#"
@dsl.component(base_image="python:3.12")
def step():
    import yaml

@dsl.pipeline
def pipeline():
    step()
"#,
    good: r#"
@dsl.component(base_image="python:3.12", packages_to_install=["pyyaml"])
def step():
    import yaml

@dsl.pipeline
def pipeline():
    step()
"#,
    detect: Detect::Elsewhere,
};

pub(crate) fn missing(module: &str, python: u8, package: Option<&str>) -> Explanation {
    let help = match package {
        Some(package) => format!("add \"{package}\" to `packages_to_install`"),
        None => "add its package to `packages_to_install`, or if the module is your own, use a `base_image` that has it".to_owned(),
    };
    RULE.says(
        format!("the image has only Python 3.{python}, and nothing installs the module `{module}`"),
        help,
    )
}

pub(crate) fn of_other_python(module: &str, python: u8) -> Explanation {
    RULE.says(
        format!("the standard library of the image's Python 3.{python} has no module `{module}`"),
        "use a `base_image` with a Python that has it, or use another module",
    )
}

pub(crate) fn relative() -> Explanation {
    RULE.says(
        "a relative import cannot work, since the task runs the function outside any package",
        "move the code into the function, or install your package in the image and import it by its full name",
    )
}
