//! What becomes of `set_retry`.

use kfpod_stock::{Feature, Release};
use kfpod_types::ml_pipelines::pipeline_task_spec::retry_policy::Policy;

use crate::Problem;
use crate::violation::Retry;
use crate::walk::Walk;

pub(super) fn check(walk: &Walk, release: Release, problems: &mut Vec<Problem>) {
    for call in walk.first_calls() {
        let Some(policy) = call
            .spec
            .and_then(|spec| spec.retry_policy)
            .filter(|policy| policy.max_retry_count > 0)
        else {
            continue;
        };
        let (path, factor) = (call.field().field("retryPolicy"), policy.backoff_factor);
        let mut report = |retry: Retry, path, feature: Option<Feature>| {
            problems.push(call.stops(Problem::loss(retry, path).due_to(release, feature)));
        };
        let is_root_pod =
            call.dag.is_none() && walk.pipeline.pod_container(call.component).is_some();
        let is_retried =
            release.has(Feature::Retries) || (release.has(Feature::RootTaskRetries) && is_root_pod);
        if !is_retried {
            let retry = if release.has(Feature::RootTaskRetries) {
                Retry::IgnoredInside
            } else {
                Retry::Ignored
            };
            let feature = if is_root_pod { Feature::RootTaskRetries } else { Feature::Retries };
            report(retry, path, Some(feature));
            continue;
        }
        if factor.fract() != 0.0 {
            let retry =
                if release.has(Feature::Retries) { Retry::FactorRefused } else { Retry::FactorCut };
            report(retry(factor.to_string()), path.clone().field("backoffFactor"), None);
        }
        if release.has(Feature::RetriesOnlyOnError) && policy.policy() == Policy::Unspecified {
            report(Retry::OnlyOnError, path, Some(Feature::RetriesOnlyOnError));
        }
    }
}
