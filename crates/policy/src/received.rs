//! What the API server does to a pod around a webhook.
//!
//! It fills in defaults first, which a policy must not take for the author's values. If the webhook
//! changes the pod, its own admission plugins then run again.

use kfpod_driver::MAIN;
use kfpod_driver::k8s_openapi::api::core::v1::{
    Container, PodSpec, ResourceRequirements, Toleration,
};
use kfpod_k8s::image::Reference;
use kfpod_k8s::validate::Quantity;
use kfpod_stock::pod::{ARGO_INIT, ARGO_WAIT};
use serde::Deserialize;

/// The settings of the task, as KFP's driver gave them to Argo.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Patch {
    containers: Vec<PatchedContainer>,
    init_containers: Vec<PatchedContainer>,
    tolerations: Vec<Toleration>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PatchedContainer {
    name: String,
    image_pull_policy: Option<String>,
    resources: ResourceRequirements,
}

impl Patch {
    /// Argo passes the step's template to its own containers, unless it is very large.
    fn of(spec: &PodSpec) -> Option<Self> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Template {
            pod_spec_patch: String,
        }
        let containers = spec.containers.iter().chain(spec.init_containers.iter().flatten());
        let mut variables = containers
            .filter(|container| [ARGO_WAIT, ARGO_INIT].contains(&container.name.as_str()))
            .flat_map(|container| container.env.iter().flatten());
        let template =
            variables.find(|variable| variable.name == "ARGO_TEMPLATE")?.value.as_ref()?;
        serde_json::from_str(&serde_json::from_str::<Template>(template).ok()?.pod_spec_patch).ok()
    }
}

/// The values of a pod as it arrived.
pub struct Received {
    pull_policy: Option<String>,
    resources: Option<ResourceRequirements>,
    /// The account, the priority class and the runtime class.
    names: [Option<String>; 3],
    /// The init containers that the task's config names.
    pub(crate) init_containers: Vec<String>,
    /// Those that an admission plugin added.
    pub(crate) tolerations: Vec<Toleration>,
}

impl Received {
    /// Takes the API server's defaults out of the main container.
    pub fn remove_defaults(spec: &mut PodSpec) -> Self {
        let patch = Patch::of(spec);
        let is_authors = |toleration: &Toleration| {
            patch.as_ref().is_some_and(|patch| patch.tolerations.contains(toleration))
        };
        let tolerations = spec
            .tolerations
            .iter()
            .flatten()
            .filter(|own| is_like_a_plugins(own, spec) && !is_authors(own));
        let init_containers = patch.iter().flat_map(|patch| &patch.init_containers);
        let mut received = Self {
            pull_policy: None,
            resources: None,
            names: names(spec),
            init_containers: init_containers.map(|container| container.name.clone()).collect(),
            tolerations: tolerations.cloned().collect(),
        };
        let Some(main) = main_of(spec) else { return received };
        (received.pull_policy, received.resources) =
            (main.image_pull_policy.clone(), main.resources.clone());
        let written = patch
            .as_ref()
            .and_then(|patch| patch.containers.iter().find(|container| container.name == MAIN));
        let default = default_pull_policy(main.image.as_deref().unwrap_or_default());
        main.image_pull_policy.take_if(|own| {
            own == default && written.is_none_or(|written| written.image_pull_policy.is_none())
        });
        if let (
            Some(written),
            Some(ResourceRequirements { requests: Some(requests), limits: Some(limits), .. }),
        ) = (written, &mut main.resources)
        {
            let is_written = |name: &String| {
                written.resources.requests.as_ref().is_some_and(|own| own.contains_key(name))
            };
            requests.retain(|name, amount| is_written(name) || limits.get(name) != Some(amount));
        }
        received
    }

    /// Puts the defaults back, and clears what the plugins derived from a value that has changed.
    pub(crate) fn finish(self, spec: &mut PodSpec) {
        let [account, priority_class, runtime_class] = self.names;
        if spec.service_account_name != account && spec.service_account.is_some() {
            spec.service_account.clone_from(&spec.service_account_name);
        }
        if spec.priority_class_name != priority_class {
            (spec.priority, spec.preemption_policy) = (None, None);
        }
        if spec.runtime_class_name != runtime_class {
            spec.overhead = None;
        }
        let Some(main) = main_of(spec) else { return };
        main.image_pull_policy = main.image_pull_policy.take().or(self.pull_policy);
        let (Some(before), Some(after)) = (self.resources, &mut main.resources) else { return };
        for name in before.requests.iter().flatten().map(|(name, _)| name) {
            if let Some(limit) = after.limits.as_ref().and_then(|limits| limits.get(name)) {
                after
                    .requests
                    .get_or_insert_default()
                    .entry(name.clone())
                    .or_insert_with(|| limit.clone());
            }
        }
        // The API server rewrites amounts: 1024Mi comes back as 1Gi.
        for (before, after) in
            [(before.limits, &mut after.limits), (before.requests, &mut after.requests)]
        {
            for (name, amount) in before.into_iter().flatten() {
                let own = after.as_mut().and_then(|amounts| amounts.get_mut(&name));
                if let Some(own) = own.filter(|own| own.0.parse::<Quantity>() == amount.0.parse()) {
                    *own = amount;
                }
            }
        }
    }
}

fn names(spec: &PodSpec) -> [Option<String>; 3] {
    [&spec.service_account_name, &spec.priority_class_name, &spec.runtime_class_name]
        .map(Clone::clone)
}

fn main_of(spec: &mut PodSpec) -> Option<&mut Container> {
    spec.containers.iter_mut().find(|container| container.name == MAIN)
}

fn default_pull_policy(image: &str) -> &'static str {
    let Reference { tag, digest, .. } = Reference::of(image);
    if matches!((tag, digest), (Some("latest"), _) | (None, None)) {
        "Always"
    } else {
        "IfNotPresent"
    }
}

/// Whether DefaultTolerationSeconds or ExtendedResourceToleration would add it.
fn is_like_a_plugins(toleration: &Toleration, spec: &PodSpec) -> bool {
    let key = toleration.key.as_deref().unwrap_or_default();
    let mut resources = spec
        .containers
        .iter()
        .chain(spec.init_containers.iter().flatten())
        .flat_map(|container| &container.resources);
    toleration.operator.as_deref() == Some("Exists")
        && match toleration.effect.as_deref() {
            Some("NoExecute") => {
                ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"].contains(&key)
                    && toleration.toleration_seconds.is_some()
            }
            Some("NoSchedule") => {
                key.contains('/')
                    && resources.any(|own| {
                        own.limits.as_ref().is_some_and(|limits| limits.contains_key(key))
                    })
            }
            _ => false,
        }
}
