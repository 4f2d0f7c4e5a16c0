//! What becomes of `set_retry`.

use kfpod_stock::{Feature, Release};
use kfpod_types::ml_pipelines::pipeline_task_spec::retry_policy::Policy;

use crate::{Problem, Run, StockCause};

pub(super) fn check(run: &Run, release: Release, problems: &mut Vec<Problem>) {
    for call in &run.walk.calls {
        let Some(policy) = call
            .spec
            .and_then(|spec| spec.retry_policy)
            .filter(|policy| policy.max_retry_count > 0)
        else {
            continue;
        };
        let (path, factor) = (call.field().field("retryPolicy"), policy.backoff_factor);
        let mut report = |cause, path, message: String, feature: Option<Feature>| {
            let fixed_in = feature.and_then(|feature| release.next_change(feature));
            problems.push(Problem {
                fixed_in,
                ..Problem::loss(cause, path, message).of_task(&call.path)
            });
        };
        let is_root_pod =
            call.dag.is_none() && run.pipeline.pod_container(call.component).is_some();
        let is_retried =
            release.has(Feature::Retries) || (release.has(Feature::RootTaskRetries) && is_root_pod);
        if !is_retried {
            let scope = if release.has(Feature::RootTaskRetries) {
                "retries only the containers of the outermost pipeline"
            } else {
                "retries no task"
            };
            let feature = if is_root_pod { Feature::RootTaskRetries } else { Feature::Retries };
            report(
                StockCause::RetriesIgnored,
                path,
                format!("KFP {release} {scope}"),
                Some(feature),
            );
            continue;
        }
        if factor.fract() != 0.0 {
            let outcome = if release.has(Feature::Retries) {
                "the first retry fails with an error"
            } else {
                "KFP cuts it to one"
            };
            report(
                StockCause::BackoffFactor,
                path.clone().field("backoffFactor"),
                format!("the backoff factor {factor} is no whole number, so {outcome}"),
                None,
            );
        }
        if release.has(Feature::RetriesOnlyOnError) && policy.policy() == Policy::Unspecified {
            let message = format!(
                "the stock manifests of KFP {release} make Argo retry only its own errors, so a command that exits with an error is not retried"
            );
            report(
                StockCause::RetriesOnlyOnError,
                path,
                message,
                Some(Feature::RetriesOnlyOnError),
            );
        }
    }
}
