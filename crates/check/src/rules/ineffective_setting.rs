use kfpod_driver::Severity;
use kfpod_pipeline::{Cause, Problem, StockCause};

use super::{Definition, Detect};
use crate::python;

pub(super) const RULE: Definition = Definition {
    name: "ineffective-setting",
    severity: Severity::Warning,
    summary: "The pod is admitted, but a setting in it cannot work.",
    why: "The API server does not check everything: an emptyDir's medium, a pull secret's name, the number after `Gt`. The\n\
          pod then hangs, or runs without what was asked for.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline():
    kubernetes.empty_dir_mount(train(), "cache", "/cache", medium="memory")
"#,
    good: r#"
@dsl.pipeline
def pipeline():
    kubernetes.empty_dir_mount(train(), "cache", "/cache", medium="Memory")
"#,
    detect: Detect::Problem(help),
};

/// It takes each warning that no other rule does.
fn help(problem: &Problem) -> Option<String> {
    (problem.severity == Severity::Warning).then(|| match problem.cause {
        Cause::Stock(StockCause::ClaimMadeTwice) => {
            "make the claim once, or use `pvc_name_suffix` of `kubernetes.CreatePVC()`".to_owned()
        }
        _ => python::fix(problem),
    })
}
