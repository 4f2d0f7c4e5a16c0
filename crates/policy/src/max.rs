//! Checks what an author's containers ask for against a rule's `max`.

use kfpod_driver::k8s_openapi::api::core::v1::{Container, PodSpec, PodTemplateSpec};
use kfpod_k8s::requests;
use kfpod_types::FieldPath;
use wildmatch::WildMatch;

use crate::rule::Rule;
use crate::{Context, Kind, Violation, amounts, top};

/// The pod's containers, each in its place, with only the amounts that `keep` leaves of it.
pub(crate) fn amounts_in(
    pod: &PodTemplateSpec,
    keep: impl Fn(&Container, &mut Container),
) -> PodSpec {
    let reduce = |container: &Container| {
        let mut kept = Container {
            name: container.name.clone(),
            resources: container.resources.clone(),
            restart_policy: container.restart_policy.clone(),
            ..Default::default()
        };
        keep(container, &mut kept);
        kept
    };
    let init = pod.spec.iter().flat_map(|spec| spec.init_containers.iter().flatten());
    PodSpec {
        containers: pod.spec.iter().flat_map(|spec| &spec.containers).map(reduce).collect(),
        init_containers: Some(init.map(reduce).collect()),
        ..Default::default()
    }
}

impl Rule {
    /// `authors` has only the author's amounts.
    pub(crate) fn check_max(&self, authors: &PodSpec, context: &dyn Context) -> Vec<Violation> {
        let totals = [
            (amounts::LIMITS, requests::limits_of_pod(authors)),
            (amounts::REQUESTS, requests::of_containers(authors)),
        ];
        let check = |(key, max): (&String, &String)| {
            let (glob, part) = (WildMatch::new(key), top("max").key(key));
            let most = amounts::parse(max)?.millis();
            for (list, totals) in &totals {
                let matching = totals.iter().filter(|(resource, _)| glob.matches(resource));
                let total = matching.fold(0, |sum: i128, (_, amount)| sum.saturating_add(*amount));
                if total > most {
                    let (field, subject) =
                        describe(authors, list, &glob, &requests::show(key, total))?;
                    let message = format!("{subject} above the maximum of {max}");
                    return Some(self.violation(Kind::Broken, field, &part, message));
                }
            }
            context.unknown_amounts().iter().find(|amount| amount.may_be(key))?;
            let message = format!(
                "the amount of {key} is known only at run time, so it is checked when the pod is created"
            );
            Some(self.violation(Kind::Unchecked, FieldPath::default(), &part, message))
        };
        self.conditions.max.iter().filter_map(check).collect()
    }
}

/// The field of the largest part of a total, and the start of a sentence about the total.
fn describe(
    spec: &PodSpec,
    list: &'static str,
    glob: &WildMatch,
    total: &str,
) -> Option<(FieldPath, String)> {
    let mut parts = Vec::new();
    for (place, index, container) in crate::containers_of(spec) {
        let own =
            amounts::LISTS.into_iter().filter_map(|list| amounts::of(container, list)).flatten();
        let resources = std::collections::BTreeSet::from_iter(own.map(|(resource, _)| resource));
        for resource in resources.into_iter().filter(|resource| glob.matches(resource)) {
            let field =
                top("spec").field(place).index(index).field("resources").field(list).key(resource);
            parts.extend(
                amounts::effective(container, list, resource)
                    .map(|amount| (field, &container.name, resource, amount)),
            );
        }
    }
    let (field, container, resource, amount) =
        parts.iter().max_by_key(|(.., amount)| amounts::parse(amount))?;
    let noun = list.trim_end_matches('s');
    let subject = if parts.len() > 1 && amounts::parse(amount) < amounts::parse(total) {
        format!("the {glob} {list} of the task's containers add up to {total}, which is")
    } else if *container == kfpod_driver::MAIN {
        format!("the {resource} {noun} of {amount} is")
    } else {
        format!("the {resource} {noun} of {amount} in the container {container:?} is")
    };
    Some((field.clone(), subject))
}
