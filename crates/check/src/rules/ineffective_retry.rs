use kfpod_driver::Severity;
use kfpod_pipeline::Problem;
use kfpod_pipeline::violation::Retry;

use crate::rule::{Definition, Detect, Explanation};

pub(super) static RULE: Definition = Definition {
    name: "ineffective-retry",
    severity: Severity::Warning,
    summary: "A task is not retried as `set_retry` asks.",
    why: "Releases before 2.4.1 ignore the policy, and some later ones apply it only in the outermost pipeline. Argo takes\n\
          only a whole number as the backoff factor.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline():
    train().set_retry(3, backoff_duration="10s", backoff_factor=1.5)
"#,
    good: r#"
@dsl.pipeline
def pipeline():
    train().set_retry(3, backoff_duration="10s", backoff_factor=2, policy="Always")
"#,
    detect: Detect::Violation,
};

pub(super) fn explain(kind: &Retry, problem: &Problem) -> Explanation {
    const IN_CODE: &str = "retry inside the component's code";
    let release = problem.release.unwrap_or_default();
    let fraction = |factor, outcome| {
        RULE.says(
            format!("the backoff factor {factor} is no whole number, so {outcome}"),
            "give `backoff_factor` of `task.set_retry()` a whole number",
        )
    };
    match kind {
        Retry::Ignored => RULE.says(format!("KFP {release} retries no task"), IN_CODE),
        Retry::IgnoredInside => RULE.says(format!("KFP {release} retries only the containers of the outermost pipeline"), IN_CODE),
        Retry::FactorRefused(factor) => fraction(factor, "the first retry fails with an error"),
        Retry::FactorCut(factor) => fraction(factor, "KFP drops its fraction"),
        Retry::OnlyOnError => RULE.says(
            format!("the stock manifests of KFP {release} make Argo retry only its own errors, so a command that exits with an error is not retried"),
            r#"give `task.set_retry()` `policy="Always"`, which needs KFP 2.18.0, or have the operator set that in Argo's `workflowDefaults`"#,
        ),
    }
}
