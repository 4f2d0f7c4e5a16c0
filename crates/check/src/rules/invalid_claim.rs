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
    const ONCE: &str = "make the claim once, or use `pvc_name_suffix` of `kubernetes.CreatePVC()`";
    let release = problem.release.unwrap_or_default();
    match kind {
        Claim::Invalid(reason) => invalid(reason, problem),
        Claim::Annotations => RULE.says(format!("on KFP {release} CreatePVC fails with annotations"), "make the claim with its annotations before the run, and give its name to `kubernetes.mount_pvc()`"),
        Claim::Uncached => RULE.says(format!("on KFP {release} CreatePVC fails when caching is off"), "leave caching on for this task, and use `pvc_name_suffix`, which gives each run a claim of its own"),
        Claim::MadeTwice(name) if problem.when == Some(When::ClaimStillExists) => super::ineffective_setting::RULE.says(format!("the claim {name:?} is made twice"), ONCE),
        Claim::MadeTwice(name) => RULE.says(format!("the claim {name:?} is made twice, and the second time it exists"), ONCE),
    }
}

fn invalid(message: &str, problem: &Problem) -> Explanation {
    match python::last_key(&problem.path) {
        Some(argument) => {
            RULE.says(message, format!("change `{argument}` of `kubernetes.CreatePVC()`"))
        }
        None => RULE.says(message, python::fix(problem)),
    }
}
