use kfpod_driver::Severity;
use kfpod_pipeline::{Cause, Problem, StockCause};

use super::{Definition, Detect};

pub(super) const RULE: Definition = Definition {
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
    detect: Detect::Problem(help),
};

fn help(problem: &Problem) -> Option<String> {
    let Cause::Stock(cause) = problem.cause else { return None };
    let help = match cause {
        StockCause::RetriesIgnored => "retry inside the component's code",
        StockCause::RetriesOnlyOnError => {
            r#"give `task.set_retry()` `policy="Always"`, which needs KFP 2.18.0, or have the operator set that in Argo's `workflowDefaults`"#
        }
        StockCause::BackoffFactor => "give `backoff_factor` of `task.set_retry()` a whole number",
        _ => return None,
    };
    Some(help.to_owned())
}
