use kfpod_driver::Severity;

use crate::rule::{Definition, Detect, Rule};

pub(super) static RULE: Definition = Definition {
    name: "python-error",
    severity: Severity::Error,
    summary: "In a Python file: the file, or the SDK's compiler, raises an exception.",
    why: "The finding is on the last line of your own code that the exception passed. Nothing else in the file is checked.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline():
    train(data=3)
"#,
    good: r#"
@dsl.pipeline
def pipeline():
    train(data="3")
"#,
    detect: Detect::Elsewhere,
};

pub(crate) fn rule() -> Rule {
    Rule(&RULE)
}

pub(crate) const FOR_V1: &str = "this is code for KFP v1, which the SDK 2 and kfpod do not read; port it to `@dsl.component` and `@dsl.container_component`";

pub(crate) fn help(message: &str) -> &'static str {
    if message.contains("cannot import name 'kubernetes' from 'kfp'")
        || message.contains("No module named 'kfp.kubernetes'")
    {
        "run `pip install kfp-kubernetes`"
    } else if message.starts_with("ModuleNotFoundError") {
        "install the module, or activate the environment that has it"
    } else if message.starts_with("SystemExit") {
        "move what the file does as a program under `if __name__ == \"__main__\":`"
    } else {
        "fix this first; `python FILE` prints the whole traceback"
    }
}
