use kfpod_component::InstallFault;
use kfpod_driver::Severity;

use crate::rule::{Definition, Detect, Explanation};

pub(crate) static RULE: Definition = Definition {
    name: "component-install",
    severity: Severity::Error,
    summary: "A component's packages, or kfp itself, cannot be installed.",
    why: "The task runs pip before the function, and stops if pip refuses a requirement or no kfp is there afterwards.",
    backend: None,
    bad: r#"
@dsl.component(base_image="python:3.12", packages_to_install=["six=1.16.0"])
def step():
    import six

@dsl.pipeline
def pipeline():
    step()
"#,
    good: r#"
@dsl.component(base_image="python:3.12", packages_to_install=["six==1.16.0"])
def step():
    import six

@dsl.pipeline
def pipeline():
    step()
"#,
    detect: Detect::Elsewhere,
};

pub(crate) fn explain(fault: &InstallFault) -> Explanation {
    match fault {
        InstallFault::InvalidRequirement { text } => RULE.says(
            format!("pip refuses the requirement {text:?}"),
            "give `packages_to_install` one package for each item, as in `[\"pandas==2.2.3\", \"numpy\"]`",
        ),
        InstallFault::SplitString => RULE.says(
            "`packages_to_install` is a string, so pip gets each of its characters as a package",
            "put the string in a list",
        ),
        InstallFault::StandardModule { name } => RULE.says(
            format!("`{name}` is a module of the standard library, and not a package to install"),
            "remove it from `packages_to_install`",
        ),
        InstallFault::Sklearn => RULE.says("the package `sklearn` refuses to install", "list \"scikit-learn\" in its place"),
        InstallFault::WithoutDependencies { package } => RULE.says(
            format!("`{package}` is installed with `--no-deps`, so what it depends on is missing"),
            "compile with SDK 2.2 or later, and leave `--no-deps` out of `packages_to_install`",
        ),
        InstallFault::NoKfp => RULE.says(
            "the image has no kfp, and nothing installs it",
            "add \"kfp\" to `packages_to_install`; the SDK leaves it out with `install_kfp_package=False`, or if a package's name starts with \"kfp\"",
        ),
        InstallFault::UnsupportedPython { kfp, python, oldest, newest } => {
            let end = newest.map_or("or later".to_owned(), |newest| format!("to 3.{newest}"));
            RULE.says(
                format!("pip refuses kfp {kfp} on the image's Python 3.{python}"),
                format!("use a `base_image` with Python 3.{oldest} {end}"),
            )
        }
        InstallFault::NeedsDistutils { kfp } => RULE.says(
            format!("kfp {kfp} imports `distutils`, which only some builds of this image have"),
            "compile with SDK 2.7 or later, or use `base_image=\"python:3.11\"`",
        ),
    }
}
