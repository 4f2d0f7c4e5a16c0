//! What a site policy says of the pods that a cluster has run.

use std::collections::HashMap;

use kfpod_document::{Fault, Node, Text};
use kfpod_driver::{Refusal, Severity, edit_pod};
use kfpod_pipeline::{Site, Stage};
use kfpod_policy::{InputField, Kind, LivePod, Received, SitePolicy, Violation};
use kfpod_spec::{TaskPath, abbreviated};
use kfpod_stock::Role;

use crate::{Finding, Location, rules};

/// How many of `pods`, which are objects in `text`, belong to KFP runs, and what the webhook would
/// say of those. The pods of a run that break a rule in the same way share a finding.
pub fn check_saved_pods(
    text: &Text,
    pods: &[&Node],
    policy: &SitePolicy,
    site: &Site,
) -> Result<(usize, Vec<Finding>), Fault> {
    let (mut count, mut index) = (0, HashMap::new());
    let mut found: Vec<(Finding, Vec<String>, String)> = Vec::new();
    for node in pods {
        let json = node.to_json();
        let Some(role) = Role::of(&json) else { continue };
        count += 1;
        let namespace = json["metadata"]["namespace"].as_str().or(site.namespace.as_deref());
        let live = LivePod { json: &json, namespace };
        let mut violations = Vec::new();
        edit_pod(&mut json.clone(), |pod| {
            let received = Received::remove_defaults(pod.spec.get_or_insert_default());
            violations = policy.admit((pod, role), live, received, &site.defaults).violations;
            Ok::<_, Refusal>(())
        })
        .map_err(|refusal| {
            Fault::new(format!("the pod cannot be read: {refusal}")).at(node.span())
        })?;

        let place = namespace.map(|name| format!(" in the namespace {name}")).unwrap_or_default();
        for violation in violations {
            let key = (
                place.clone(),
                live.workflow().map(str::to_owned),
                violation.source.clone(),
                violation.message.clone(),
            );
            let position = *index.entry(key).or_insert_with(|| {
                let location = Location::new(
                    None,
                    Some((text, node.locate(&violation.field))),
                    violation.field.clone(),
                );
                found.push((finding(violation, location, policy), Vec::new(), place.clone()));
                found.len() - 1
            });
            let (finding, names, _) = &mut found[position];
            names.push(live.name().unwrap_or("without a name").to_owned());
            finding.tasks.extend(
                live.task().map(TaskPath::from).filter(|task| !finding.tasks.contains(task)),
            );
        }
    }
    let with_pods = |(mut finding, names, place): (Finding, Vec<String>, String)| {
        let noun = if names.len() == 1 { "pod" } else { "pods" };
        finding.message = format!("the {noun} {}{place}: {}", abbreviated(&names), finding.message);
        finding.task = finding.tasks.first().cloned();
        finding
    };
    Ok((count, found.into_iter().map(with_pods).collect()))
}

fn finding(violation: Violation, location: Location, policy: &SitePolicy) -> Finding {
    let Violation { kind, rule: policy_rule, severity, source, message, .. } = violation;
    let help = match (kind, severity) {
        (Kind::Unchecked | Kind::LeftOut, _) => "give the namespace with `-n`",
        (_, Severity::Error) => {
            "the webhook would deny such a pod; have its pipeline changed, or give the rule an exception"
        }
        _ => "the webhook would admit such a pod with this warning",
    };
    let origin = match source {
        InputField::Policy(field) => Some(Location::new(
            Some(policy.name()),
            policy.text().zip(policy.locate(&field)),
            field,
        )),
        InputField::Extras(_) => None,
    };
    let rule = rules::of_policy(policy_rule.is_some());
    let stage = (severity == Severity::Error).then_some(Stage::Pod);
    Finding {
        policy_rule,
        origin,
        stage,
        ..Finding::new(rule, severity, (message, help.to_owned()), location)
    }
}
