use kfpod_driver::Severity;
use kfpod_pipeline::{Problem, StockCause};

use super::{Definition, Detect};
use crate::python;

pub(super) const RULE: Definition = Definition {
    name: "invalid-claim",
    severity: Severity::Error,
    summary: "The claim of a `CreatePVC` task or of the workspace cannot be made.",
    why: "The claim needs a valid name, a size above zero and known access modes. It takes a name or a suffix, and not\n\
          both.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline():
    kubernetes.CreatePVC(pvc_name="data", access_modes=["ReadWriteOnce"], size="5GB")
"#,
    good: r#"
@dsl.pipeline
def pipeline():
    kubernetes.CreatePVC(pvc_name="data", access_modes=["ReadWriteOnce"], size="5Gi")
"#,
    detect: Detect::Problem(help),
};

fn help(problem: &Problem) -> Option<String> {
    (problem.cause == StockCause::InvalidClaim.into()).then(|| {
        match python::last_key(&problem.path) {
            Some(argument) => format!("change `{argument}` of `kubernetes.CreatePVC()`"),
            None => python::fix(problem),
        }
    })
}
