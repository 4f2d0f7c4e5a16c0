use kfpod_driver::Severity;
use kfpod_pipeline::violation::Claim;
use kfpod_pipeline::{Problem, When};

use crate::python;
use crate::rule::{Definition, Detect, Explanation};

pub(super) static RULE: Definition = Definition {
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
    detect: Detect::Violation,
};

pub(super) fn explain(kind: &Claim, problem: &Problem) -> Explanation {
    let release = problem.release.unwrap_or_default();
    let message = match kind {
        Claim::Invalid(reason) => reason.clone(),
        Claim::Annotations => format!("on KFP {release} CreatePVC fails with annotations"),
        Claim::Uncached => format!("on KFP {release} CreatePVC fails when caching is off"),
        Claim::MadeTwice(name) if problem.when == Some(When::ClaimStillExists) => {
            let help = "make the claim once, or use `pvc_name_suffix` of `kubernetes.CreatePVC()`";
            return super::ineffective_setting::RULE
                .says(format!("the claim {name:?} is made twice"), help);
        }
        Claim::MadeTwice(name) => {
            format!("the claim {name:?} is made twice, and the second time it exists")
        }
    };
    match python::last_key(&problem.path) {
        Some(argument) => {
            RULE.says(message, format!("change `{argument}` of `kubernetes.CreatePVC()`"))
        }
        None => RULE.says(message, python::fix(problem)),
    }
}
