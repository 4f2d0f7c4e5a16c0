//! Init containers and sidecars.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{Container, EnvVar, PodSpec, ResourceRequirements, VolumeMount};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use kfpod_k8s::normalized_folder;
use kfpod_k8s::validate::{self, quote};
use kfpod_types::kfp_kubernetes::{InitContainer, init_container};

use super::volume_names::VolumeNames;
use super::{SPEC, Setting, env, repeats, security, unless_empty};
use crate::field::{At, Field};
use crate::placeholder::Reader;
use crate::report::Report;
use crate::resolver::Resolver;
use crate::{Code, Options};

pub(super) fn resolve(r: &mut Resolver, containers: Vec<InitContainer>) -> Vec<Setting<Container>> {
    let at = At::Top("initContainers");
    let mut resolved: Vec<Setting<Container>> = Vec::with_capacity(containers.len());
    let mut faulty = Vec::new();
    for (index, container) in containers.into_iter().enumerate() {
        let field = Field::item("initContainers", index);
        let Setting { value, .. } =
            resolved.push_mut(Setting { field, value: Container::default() });
        if r.setting(|r| resolve_container(r, field, container, value)).is_none() {
            faulty.push(index);
        }
    }
    for (index, _) in repeats(resolved.iter().map(|container| &container.value.name)) {
        let message =
            format!("two init containers are named {}", quote(&resolved[index].value.name));
        r.setting(|r| r.error(Code::NameConflict, at.index(index).field("name"), message));
        faulty.push(index);
    }
    let mut indices = 0..;
    resolved.retain(|_| indices.next().is_some_and(|index| !faulty.contains(&index)));
    resolved
}

/// A `Container` is slow to move, so it is filled in where it stays.
fn resolve_container(
    r: &mut Resolver,
    field: Field,
    container: InitContainer,
    own: &mut Container,
) {
    let at = At::Setting(&field);
    let InitContainer { name, image, command, args, env, volume_mounts, restart_policy, resources } =
        container;
    let only_always = |policy: &str| {
        validate::require(
            policy == "Always",
            policy,
            "is not Always, the only policy of an init container",
        )
    };
    own.name = r.valid(at.field("name"), name, validate::dns_label);
    own.image = Some(r.valid(at.field("image"), image, validate::image));
    own.command = unless_empty(r.texts(Reader::Kubelet, at.field("command"), command));
    own.args = unless_empty(r.texts(Reader::Kubelet, at.field("args"), args));
    own.env = unless_empty(variables(r, field, env));
    own.volume_mounts = unless_empty(mounts(r, at.field("volumeMounts"), volume_mounts));
    own.restart_policy =
        restart_policy.map(|policy| r.valid(at.field("restartPolicy"), policy, only_always));
    own.resources = resources.and_then(|resources| amounts(r, at.field("resources"), resources));
}

fn variables(
    r: &mut Resolver,
    container: Field,
    variables: Vec<init_container::EnvVar>,
) -> Vec<EnvVar> {
    let read = |(index, init_container::EnvVar { name, value })| {
        let field = Field { entry: Some(("env", index)), ..container };
        let at = At::Setting(&field);
        r.setting(|r| {
            let name = r.valid(at.field("name"), name, validate::variable_name);
            let value = unless_empty(r.text_for(Reader::Kubelet, at.field("value"), value));
            Setting { field, value: EnvVar { name, value, ..Default::default() } }
        })
    };
    let mut variables = variables.into_iter().enumerate().filter_map(read).collect();
    env::keep_distinct(&mut variables, &mut r.report);
    variables.into_iter().map(|variable| variable.value).collect()
}

fn mounts(r: &mut Resolver, at: At, mounts: Vec<init_container::VolumeMount>) -> Vec<VolumeMount> {
    let absolute = |path: &str| {
        validate::require(path.starts_with('/'), path, "is not an absolute path: start it with '/'")
    };
    let read = |(index, init_container::VolumeMount { volume_name, mount_path })| {
        let at = at.index(index);
        let name = r.valid(at.field("volumeName"), volume_name, validate::object_name);
        let mount_path = r.valid(at.field("mountPath"), mount_path, absolute);
        VolumeMount { name, mount_path, ..Default::default() }
    };
    let mounts: Vec<VolumeMount> = mounts.into_iter().enumerate().map(read).collect();
    for (index, _) in repeats(mounts.iter().map(|mount| normalized_folder(&mount.mount_path))) {
        let message = format!("{} is mounted twice; keep one", quote(&mounts[index].mount_path));
        r.error(Code::DuplicateMount, at.index(index).field("mountPath"), message);
    }
    mounts
}

fn amounts(
    r: &mut Resolver,
    at: At,
    resources: init_container::ResourceRequirements,
) -> Option<ResourceRequirements> {
    let init_container::ResourceRequirements { requests, limits } = resources;
    let before = r.stand_ins;
    let [requests, limits] = [("requests", requests), ("limits", limits)].map(|(list, amounts)| {
        r.entries(at.field(list), amounts, |r, at, (name, amount)| {
            r.known_setting(|r| (r.text(at, name), r.text(at, amount)))
        })
    });
    // Requests and limits are checked against each other, so one unknown amount leaves them all out.
    if r.stand_ins != before {
        return None;
    }
    for (path, violation) in validate::resources(&requests, &limits) {
        r.error(Code::InvalidValue, At::Path(&at.path().join(&path)), violation);
    }
    let quantities = |amounts: BTreeMap<String, String>| {
        let mut quantities = BTreeMap::new();
        quantities.extend(amounts.into_iter().map(|(name, amount)| (name, Quantity(amount))));
        unless_empty(quantities)
    };
    unless_empty(ResourceRequirements {
        requests: quantities(requests),
        limits: quantities(limits),
        ..Default::default()
    })
}

pub(super) fn merge(
    containers: Vec<Setting<Container>>,
    spec: &mut PodSpec,
    volumes: &VolumeNames,
    options: &Options,
    report: &mut Report,
) {
    let count = containers.len();
    for Setting { field, value: mut container } in containers {
        let at = At::Setting(&field);
        if let Some(mounts) = &mut container.volume_mounts {
            find_volumes(mounts, spec, volumes, at.field("volumeMounts"), report);
        }
        container.volume_mounts.take_if(|mounts| mounts.is_empty());
        container.security_context = Some(security::hardened(spec, options, at, report));

        let has_its_name = |present: &&Container| present.name == container.name;
        let existing = spec.init_containers.iter().flatten().find(has_its_name);
        if spec.containers.iter().any(|present| has_its_name(&present))
            || existing.is_some_and(|present| !covers(present, &container))
        {
            let message = format!(
                "the pod already has a different container named {}; choose another name",
                quote(&container.name)
            );
            report.error(Code::NameConflict, at.field("name"), message);
        } else if existing.is_none() {
            let before = exceeded(spec);
            let list = spec.init_containers.get_or_insert_with(|| Vec::with_capacity(count));
            report.trace(SPEC.field("initContainers").index(list.len()), at);
            list.push(container);
            for (name, most) in exceeded(spec).into_iter().filter(|new| !before.contains(new)) {
                let message = format!(
                    "takes the containers' {} past the {} in the pod's spec.resources; ask for less",
                    quote(&name),
                    quote(&most)
                );
                report.error(Code::InvalidValue, at.field("resources"), message);
            }
        }
    }
}

/// The pod-level amounts that the containers exceed at their peak.
fn exceeded(spec: &PodSpec) -> Vec<(String, String)> {
    let Some(pod) = &spec.resources else { return Vec::new() };
    let millis = |amount: &Quantity| amount.0.parse().map(validate::Quantity::millis).ok();
    let peak = kfpod_k8s::requests::of_containers(spec);
    let amounts: BTreeMap<_, _> =
        [&pod.limits, &pod.requests].into_iter().flatten().flatten().collect();
    amounts
        .into_iter()
        .filter(|(name, most)| millis(most).is_some_and(|most| peak.get(*name) > Some(&most)))
        .map(|(name, most)| (name.clone(), most.0.clone()))
        .collect()
}

/// Gives each mount its volume's name in the pod, and leaves out those with no volume.
fn find_volumes(
    mounts: &mut Vec<VolumeMount>,
    spec: &PodSpec,
    volumes: &VolumeNames,
    at: At,
    report: &mut Report,
) {
    let mut indices = 0..;
    mounts.retain_mut(|mount| {
        let at = at.index(indices.next().unwrap_or_default());
        if let Some(name) = volumes.find(&mount.name, spec) {
            name.clone_into(&mut mount.name);
            return true;
        }
        let wanted = quote(&mount.name);
        if volumes.are_uncertain {
            let message = format!(
                "{wanted} may be a volume whose name is not known, so the mount is left out"
            );
            report.note(Code::Unresolved, at, message);
        } else {
            let message = format!("neither the config nor the pod has a volume {wanted}");
            report.error(Code::UnknownVolume, at.field("volumeName"), message);
        }
        false
    });
}

/// Whether `present` is `wanted`, perhaps after the API server or a webhook has added to it.
fn covers(present: &Container, wanted: &Container) -> bool {
    fn has_all<T: PartialEq>(present: &Option<Vec<T>>, wanted: &Option<Vec<T>>) -> bool {
        wanted.iter().flatten().all(|wanted| present.iter().flatten().any(|item| item == wanted))
    }
    let amounts = |container: &Container| {
        let resources = container
            .resources
            .iter()
            .flat_map(|resources| [&resources.requests, &resources.limits]);
        let amounts = resources
            .enumerate()
            .flat_map(|(list, amounts)| amounts.iter().flatten().map(move |entry| (list, entry)));
        Some(
            amounts
                .map(|(list, (name, amount))| {
                    (list, name.clone(), amount.0.parse::<validate::Quantity>().ok())
                })
                .collect(),
        )
    };
    (&present.image, &present.command, &present.args, &present.restart_policy)
        == (&wanted.image, &wanted.command, &wanted.args, &wanted.restart_policy)
        && has_all(&present.env, &wanted.env)
        && has_all(&present.volume_mounts, &wanted.volume_mounts)
        && has_all(&amounts(present), &amounts(wanted))
}
