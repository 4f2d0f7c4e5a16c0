//! The log of `--audit`.

use json_patch::Patch;
use kfpod_document::mask_credentials;
use kfpod_policy::{LivePod, Outcome, SitePolicy};

/// How many fields or violations a line holds.
const SHOWN: usize = 20;

/// Logs what would become of the pod, unless that is nothing. `changes` is `None` for a denial.
/// The line has no value of a changed field, and does not quote a config.
pub(crate) fn log(
    live: LivePod,
    changes: Option<&Patch>,
    site: Option<&SitePolicy>,
    outcome: &Outcome,
) {
    let joined = |parts: Vec<String>| {
        (!parts.is_empty()).then(|| mask_credentials(&parts.join("; ")).into_owned())
    };
    let violations = outcome.violations.iter().filter_map(|violation| {
        Some(format!("policy/{}: {}", violation.rule.as_ref()?, violation.message))
    });
    let violations = joined(violations.take(SHOWN).collect());
    let (namespace, run, workflow, task, pod) =
        (live.namespace, live.run(), live.workflow(), live.task(), live.name());
    let Some(changes) = changes else {
        return tracing::warn!(namespace, run, workflow, task, pod, violations, "would deny");
    };
    let fields =
        joined(changes.iter().take(SHOWN).map(|change| change.path().to_string()).collect());
    if fields.is_some() {
        let rules = site.into_iter().flat_map(SitePolicy::written_rules).enumerate();
        let rules = rules.filter(|(index, rule)| {
            outcome.rules.contains(index)
                && (rule.set.is_some() || rule.extras.is_some() || !rule.mirror.is_empty())
        });
        let rules = joined(rules.map(|(_, rule)| rule.name.clone()).collect());
        tracing::info!(namespace, run, workflow, task, pod, rules, fields, "would change");
    }
    if violations.is_some() {
        tracing::warn!(namespace, run, workflow, task, pod, violations, "would warn");
    }
}
