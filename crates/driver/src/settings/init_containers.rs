//! Init containers and sidecars.

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::api::core::v1::{Container, EnvVar, PodSpec, ResourceRequirements, VolumeMount};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use kfpod_types::kfp_kubernetes::{InitContainer, init_container};

use super::mounts::{VolumeNames, folder};
use super::{Setting, env, security, unless_empty};
use crate::placeholder::Reader;
use crate::report::{At, Report, quote};
use crate::resolver::Resolver;
use crate::{Code, Options, validate};

pub(super) fn resolve(r: &mut Resolver, containers: &[InitContainer]) -> Vec<Setting<Container>> {
    let at = At::Top("initContainers");
    let mut names = BTreeSet::new();
    let read = |(index, container)| {
        let at = at.index(index);
        r.whole(|r| {
            let value = resolve_container(r, at, container);
            if !names.insert(value.name.clone()) {
                r.error(
                    Code::NameConflict,
                    at.field("name"),
                    format!("two init containers are named {}", quote(&value.name)),
                );
            }
            Setting { field: at.path(), value }
        })
    };
    containers.iter().enumerate().filter_map(read).collect()
}

fn resolve_container(r: &mut Resolver, at: At, container: &InitContainer) -> Container {
    let InitContainer { name, image, command, args, env, volume_mounts, restart_policy, resources } =
        container;
    let only_always = |policy: &str| {
        validate::require(
            policy == "Always",
            policy,
            "is not Always, the only policy of an init container",
        )
    };
    Container {
        name: r.valid(at.field("name"), name, validate::dns_label),
        image: Some(r.valid(at.field("image"), image, validate::image)),
        command: unless_empty(r.texts(Reader::Kubelet, at.field("command"), command)),
        args: unless_empty(r.texts(Reader::Kubelet, at.field("args"), args)),
        env: unless_empty(variables(r, at.field("env"), env)),
        volume_mounts: unless_empty(mounts(r, at.field("volumeMounts"), volume_mounts)),
        restart_policy: restart_policy
            .as_ref()
            .map(|policy| r.valid(at.field("restartPolicy"), policy, only_always)),
        resources: resources
            .as_ref()
            .and_then(|resources| amounts(r, at.field("resources"), resources)),
        ..Default::default()
    }
}

fn variables(r: &mut Resolver, at: At, variables: &[init_container::EnvVar]) -> Vec<EnvVar> {
    let read =
        |(index, init_container::EnvVar { name, value }): (usize, &init_container::EnvVar)| {
            let at = at.index(index);
            r.whole(|r| {
                let name = r.valid(at.field("name"), name, validate::variable_name);
                let value = unless_empty(r.text_for(Reader::Kubelet, at.field("value"), value));
                Setting { field: at.path(), value: EnvVar { name, value, ..Default::default() } }
            })
        };
    let variables = variables.iter().enumerate().filter_map(read).collect();
    env::distinct(variables, &mut r.report).into_iter().map(|variable| variable.value).collect()
}

fn mounts(r: &mut Resolver, at: At, mounts: &[init_container::VolumeMount]) -> Vec<VolumeMount> {
    let absolute = |path: &str| {
        validate::require(path.starts_with('/'), path, "is not an absolute path: start it with '/'")
    };
    let mut folders = BTreeSet::new();
    let read = |(index, init_container::VolumeMount { volume_name, mount_path }): (
        usize,
        &init_container::VolumeMount,
    )| {
        let at = at.index(index);
        let name = r.valid(at.field("volumeName"), volume_name, validate::object_name);
        let mount_path = r.valid(at.field("mountPath"), mount_path, absolute);
        if !folders.insert(folder(&mount_path)) {
            r.error(
                Code::DuplicateMount,
                at.field("mountPath"),
                format!("{} is mounted twice; keep one", quote(&mount_path)),
            );
        }
        VolumeMount { name, mount_path, ..Default::default() }
    };
    mounts.iter().enumerate().map(read).collect()
}

fn amounts(
    r: &mut Resolver,
    at: At,
    resources: &init_container::ResourceRequirements,
) -> Option<ResourceRequirements> {
    let init_container::ResourceRequirements { requests, limits } = resources;
    let before = r.stand_ins;
    let [requests, limits] = [("requests", requests), ("limits", limits)].map(|(list, amounts)| {
        r.entries(at.field(list), amounts, |r, at, name, amount| {
            r.exact(|r| (r.text(at, name), r.text(at, amount)))
        })
    });
    // Requests and limits are judged against each other, so one unknown amount leaves them all open.
    if r.stand_ins != before {
        return None;
    }
    for (path, violation) in validate::resources(&requests, &limits) {
        r.error(Code::InvalidValue, At::Path(&at.path().join(&path)), violation);
    }
    let quantities = |amounts: BTreeMap<String, String>| {
        unless_empty(amounts.into_iter().map(|(name, amount)| (name, Quantity(amount))).collect())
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
    for Setting { field, value: mut container } in containers {
        let at = At::Path(&field);
        let mounts = container.volume_mounts.take().unwrap_or_default();
        container.volume_mounts =
            unless_empty(find_volumes(mounts, spec, volumes, at.field("volumeMounts"), report));
        container.security_context = Some(security::hardened(spec, options, at, report));

        let is_namesake = |present: &&Container| present.name == container.name;
        let namesake = spec.init_containers.iter().flatten().find(is_namesake);
        if spec.containers.iter().any(|present| is_namesake(&present))
            || namesake.is_some_and(|present| !covers(present, &container))
        {
            let message = format!(
                "the pod already has a different container named {}; choose another name",
                quote(&container.name)
            );
            report.error(Code::NameConflict, at.field("name"), message);
        } else if namesake.is_none() {
            let before = exceeded(spec);
            spec.init_containers.get_or_insert_default().push(container);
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

/// The pod-level amounts that the containers exceed at their peak. Sidecars run beside all that
/// starts after them, and a limit stands in for an absent request.
fn exceeded(spec: &PodSpec) -> Vec<(String, String)> {
    let Some(pod) = &spec.resources else { return Vec::new() };
    let millis = |amount: &Quantity| amount.0.parse().map(validate::Quantity::millis).ok();
    let peak = |name: &str| {
        let request = |container: &Container| {
            let own = container.resources.as_ref()?;
            [&own.requests, &own.limits]
                .into_iter()
                .flatten()
                .find_map(|list| millis(list.get(name)?))
        };
        let (mut running, mut peak) = (0_i128, 0);
        for container in spec.init_containers.iter().flatten() {
            let total = running.saturating_add(request(container).unwrap_or(0));
            peak = peak.max(total);
            if container.restart_policy.as_deref() == Some("Always") {
                running = total;
            }
        }
        peak.max(spec.containers.iter().filter_map(request).fold(running, i128::saturating_add))
    };
    let amounts: BTreeMap<_, _> =
        [&pod.limits, &pod.requests].into_iter().flatten().flatten().collect();
    amounts
        .into_iter()
        .filter(|(name, most)| millis(most).is_some_and(|most| peak(name) > most))
        .map(|(name, most)| (name.clone(), most.0.clone()))
        .collect()
}

fn find_volumes(
    mounts: Vec<VolumeMount>,
    spec: &PodSpec,
    volumes: &VolumeNames,
    at: At,
    report: &mut Report,
) -> Vec<VolumeMount> {
    let find = |(index, mount): (usize, VolumeMount)| {
        let name = volumes.find(&mount.name, spec);
        if name.is_none() {
            let (at, wanted) = (at.index(index), quote(&mount.name));
            if volumes.are_uncertain {
                report.note(
                    Code::Unresolved,
                    at,
                    format!(
                        "{wanted} may be a volume whose name is not known, so the mount is left out"
                    ),
                );
            } else {
                report.error(
                    Code::UnknownVolume,
                    at.field("volumeName"),
                    format!("neither the config nor the pod has a volume {wanted}"),
                );
            }
        }
        Some(VolumeMount { name: name?, ..mount })
    };
    mounts.into_iter().enumerate().filter_map(find).collect()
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
