use kfpod_driver::Severity;
use kfpod_pipeline::{Cause, Problem, StockCause};

use super::{Definition, Detect};

pub(super) const RULE: Definition = Definition {
    name: "claim-lifetime",
    severity: Severity::Warning,
    summary: "A claim is missing when a pod needs it, or exists when it is made.",
    why: "`DeletePVC` waits only for the tasks that it comes `.after()`. `CreatePVC` is cached like any task, so a later\n\
          run can skip it, and without the cache it fails on a claim that exists.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline():
    claim = kubernetes.CreatePVC(pvc_name_suffix="-data", access_modes=["ReadWriteOnce"], size="5Gi")
    task = train()
    kubernetes.mount_pvc(task, claim.outputs["name"], "/data")
    kubernetes.DeletePVC(pvc_name=claim.outputs["name"])
"#,
    good: r#"
@dsl.pipeline
def pipeline():
    claim = kubernetes.CreatePVC(pvc_name_suffix="-data", access_modes=["ReadWriteOnce"], size="5Gi")
    task = train()
    kubernetes.mount_pvc(task, claim.outputs["name"], "/data")
    kubernetes.DeletePVC(pvc_name=claim.outputs["name"]).after(task)
"#,
    detect: Detect::Problem(help),
};

fn help(problem: &Problem) -> Option<String> {
    let Cause::Stock(cause) = problem.cause else { return None };
    let help = match cause {
        StockCause::CachedClaim | StockCause::ClaimLeftBehind => {
            "use `pvc_name_suffix` of `kubernetes.CreatePVC()`, which gives each run a claim of its own"
        }
        StockCause::ClaimDeletedEarly => {
            "call `.after()` on `kubernetes.DeletePVC()`, with each task that mounts the claim"
        }
        _ => return None,
    };
    Some(help.to_owned())
}
