use kfpod_driver::Severity;
use kfpod_pipeline::Problem;
use kfpod_pipeline::violation::Ineffective;

use crate::python;
use crate::rule::{Definition, Detect, Explanation};

pub(super) static RULE: Definition = Definition {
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
    detect: Detect::Violation,
};

pub(super) fn explain(kind: &Ineffective, problem: &Problem) -> Explanation {
    let message = match kind {
        Ineffective::PullSecret(reason) => format!("no such pull secret can exist: {reason}"),
        Ineffective::RunDeadline(seconds) => format!(
            "the whole run is stopped after {seconds} s, which includes the time to start KFP's own pods"
        ),
        Ineffective::NotAList => {
            "the text to loop over is JSON but no list, so the loop has no iterations".to_owned()
        }
        Ineffective::AppArmor(container) => {
            format!("is left out, since only the pod of `--backend` has the container {container}")
        }
        Ineffective::UnreadCondition(rest) => {
            format!("cannot be evaluated from {rest:?} on, so the branch is taken to run")
        }
    };
    let help = match kind {
        Ineffective::RunDeadline(_) => "give `dsl.PipelineConfig()` a larger `active_deadline_seconds`, or limit one task with `kubernetes.set_timeout()`".into(),
        Ineffective::NotAList => "give `dsl.ParallelFor()` a list, or text that holds a JSON list".into(),
        _ => python::fix(problem),
    };
    RULE.says(message, help)
}
