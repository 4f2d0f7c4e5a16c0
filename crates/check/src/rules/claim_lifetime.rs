use kfpod_driver::Severity;
use kfpod_pipeline::violation::ClaimLifetime;

use crate::rule::{Definition, Detect, Explanation};

pub(super) static RULE: Definition = Definition {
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
    detect: Detect::Violation,
};

pub(super) fn explain(kind: &ClaimLifetime) -> Explanation {
    const SUFFIX: &str = "use `pvc_name_suffix` of `kubernetes.CreatePVC()`, which gives each run a claim of its own";
    match kind {
        ClaimLifetime::Cached(name) => RULE.says(format!("CreatePVC is cached and DeletePVC is not, so a second run does not make the claim {name:?} again"), SUFFIX),
        ClaimLifetime::LeftBehind(name) => RULE.says(format!("nothing deletes the claim {name:?}"), SUFFIX),
        ClaimLifetime::LeftEmpty(task) => RULE.says(format!("a second run gets a new claim and takes this task from the cache, so {task} finds the claim empty"), "call `set_caching_options(False)` on this task"),
        ClaimLifetime::DeletedEarly(task) if task.starts_with("exit-handler-") => RULE.says(format!("DeletePVC does not wait for {task}, which mounts the claim"), "write `with dsl.ExitHandler(…) as group:` and call `.after(group)` on `kubernetes.DeletePVC()`; where the SDK refuses that, move DeletePVC into the group, `.after()` the tasks that mount the claim"),
        ClaimLifetime::DeletedEarly(task) => RULE.says(format!("DeletePVC does not wait for {task}, which mounts the claim"), "call `.after()` on `kubernetes.DeletePVC()`, with each task that mounts the claim"),
    }
}
