//! What a ResourceQuota counts of a pod or a claim.

use k8s_openapi::api::core::v1::{
    PersistentVolumeClaimSpec, PodAffinityTerm, PodSpec, ResourceQuotaSpec,
};

use crate::requests::{self, Amounts, amounts};

/// What one object takes of the quotas whose scopes it is in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Charge {
    /// Under each name that a quota can have for a resource.
    amounts: Amounts,
    /// The scopes that it is in, each with its value if it has one.
    scopes: Vec<(&'static str, Option<String>)>,
}

impl Charge {
    /// A pod's, without the claims of its ephemeral volumes.
    pub fn of_pod(spec: &PodSpec) -> Self {
        let (requests, limits) = (requests::of_pod(spec), requests::limits_of_pod(spec));
        let is_best_effort = !["cpu", "memory"].iter().any(|name| {
            requests.contains_key(*name) || limits.get(*name).is_some_and(|limit| *limit > 0)
        });
        let is_terminating = spec.active_deadline_seconds.is_some();
        let mut scopes = vec![
            (if is_terminating { "Terminating" } else { "NotTerminating" }, None),
            (if is_best_effort { "BestEffort" } else { "NotBestEffort" }, None),
        ];
        scopes.extend(with_value("PriorityClass", &spec.priority_class_name));
        scopes.extend(crosses_namespaces(spec).then_some(("CrossNamespacePodAffinity", None)));

        let mut amounts = Amounts::from(["pods", "count/pods"].map(|name| (name.to_owned(), 1000)));
        for (resource, amount) in requests {
            amounts.insert(format!("requests.{resource}"), amount);
            amounts.extend((!resource.contains('/')).then_some((resource, amount)));
        }
        for resource in ["cpu", "memory", "ephemeral-storage"] {
            amounts
                .extend(limits.get(resource).map(|limit| (format!("limits.{resource}"), *limit)));
        }
        Self { amounts, scopes }
    }

    /// A claim's. One that leaves its class to the cluster counts for no class.
    pub fn of_claim(spec: &PersistentVolumeClaimSpec) -> Self {
        let requests = amounts(spec.resources.iter().map(|resources| &resources.requests));
        let size = requests.get("storage").copied().unwrap_or_default();
        let of_class = spec
            .storage_class_name
            .iter()
            .map(|name| format!("{name}.storageclass.storage.k8s.io/"));
        let mut amounts = Amounts::from([("count/persistentvolumeclaims".to_owned(), 1000)]);
        for prefix in of_class.chain([String::new()]) {
            amounts.insert(format!("{prefix}persistentvolumeclaims"), 1000);
            amounts.insert(format!("{prefix}requests.storage"), size);
        }
        let scopes = with_value("VolumeAttributesClass", &spec.volume_attributes_class_name);
        Self { amounts, scopes: scopes.into_iter().collect() }
    }

    /// The thousandths that it takes of each resource that the quota limits.
    pub fn against(&self, quota: &ResourceQuotaSpec) -> Amounts {
        let find = |name: &str| self.scopes.iter().find(|(scope, _)| *scope == name);
        let mut expressions =
            quota.scope_selector.iter().flat_map(|all| all.match_expressions.iter().flatten());
        let is_in_scope = quota.scopes.iter().flatten().all(|name| find(name).is_some())
            && expressions.all(|expression| {
                let own = find(&expression.scope_name);
                let value = own.and_then(|(_, value)| value.as_ref());
                let is_listed = expression.values.iter().flatten().any(|one| Some(one) == value);
                // A scope is for pods or for claims, and never takes in the other kind.
                let is_of_kind = (expression.scope_name == "VolumeAttributesClass")
                    != self.amounts.contains_key("pods");
                is_of_kind
                    && match expression.operator.as_str() {
                        "In" => is_listed,
                        "NotIn" => !is_listed,
                        "DoesNotExist" => own.is_none(),
                        _ => own.is_some(),
                    }
            });
        let limited = quota.hard.iter().flatten().filter(|_| is_in_scope);
        limited.filter_map(|(name, _)| Some((name.clone(), *self.amounts.get(name)?))).collect()
    }
}

/// The thousandths that the quota allows of each resource.
pub fn hard(quota: &ResourceQuotaSpec) -> Amounts {
    amounts([&quota.hard])
}

fn with_value(
    scope: &'static str,
    name: &Option<String>,
) -> Option<(&'static str, Option<String>)> {
    name.as_ref().filter(|name| !name.is_empty()).map(|name| (scope, Some(name.clone())))
}

fn crosses_namespaces(spec: &PodSpec) -> bool {
    let Some(affinity) = &spec.affinity else { return false };
    let with = affinity.pod_affinity.iter().map(|own| {
        (
            &own.required_during_scheduling_ignored_during_execution,
            &own.preferred_during_scheduling_ignored_during_execution,
        )
    });
    let against = affinity.pod_anti_affinity.iter().map(|own| {
        (
            &own.required_during_scheduling_ignored_during_execution,
            &own.preferred_during_scheduling_ignored_during_execution,
        )
    });
    let crosses = |term: &PodAffinityTerm| {
        term.namespace_selector.is_some() || term.namespaces.iter().any(|all| !all.is_empty())
    };
    with.chain(against).any(|(required, preferred)| {
        let preferred = preferred.iter().flatten().map(|weighted| &weighted.pod_affinity_term);
        required.iter().flatten().chain(preferred).any(crosses)
    })
}
