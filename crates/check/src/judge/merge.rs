//! What strategic merge makes of a task's settings and KFP's own pod: entries of one name become one.

use std::collections::HashMap;

use kfpod_driver::k8s_openapi::api::core::v1::EnvVar;
use kfpod_driver::{Mount, Setting, Source, validate};
use kfpod_pipeline::stock;

use super::claims::Claims;
use super::{Findings, Pod, Subject, subject_of};
use crate::rules;

const EMPTY_DIR: &str = "an emptyDir";
const SECRET: &str = "a secret";
const POD_FIELD: &str = "a field of the pod";

pub(super) fn judge(pod: &Pod, claims: &Claims, findings: &mut Findings) {
    judge_volumes(pod, claims, findings);
    judge_mounts(pod, findings);
    judge_variables(pod, findings);
    judge_init_containers(pod, findings);
}

/// The name, kind and path of KFP's volumes: the fixed ones, and the workspace if the task uses it.
fn own_volumes<'a>(pod: &'a Pod) -> impl Iterator<Item = (&'a str, &'static str, Option<&'a str>)> {
    let mounts = pod.base.containers.iter().flat_map(|main| main.volume_mounts.iter().flatten());
    let kind = |own: &stock::Volume| if own.is_secret { SECRET } else { EMPTY_DIR };
    stock::VOLUMES.iter().map(move |own| (own.name, kind(own), own.path)).chain(
        mounts.map(|mount| (mount.name.as_str(), "a claim", Some(mount.mount_path.as_str()))),
    )
}

fn volume_kind(mount: &Mount) -> &'static str {
    match mount.source {
        Source::Secret { .. } => SECRET,
        Source::ConfigMap { .. } => "a config map",
        Source::Claim => "a claim",
        Source::Ephemeral(_) => "an ephemeral volume",
        Source::EmptyDir(_) => EMPTY_DIR,
    }
}

fn judge_volumes(pod: &Pod, claims: &Claims, findings: &mut Findings) {
    let mut first_of: HashMap<&str, &Mount> = HashMap::new();
    for setting @ Setting { value: mount, .. } in pod.settings.mounts() {
        let (name, kind, name_field) = (&mount.name, volume_kind(mount), &setting.name_path());
        let subject = || pod.subject(name_field);
        let suffix = claims.get(name).and_then(|claim| claim.suffix.as_ref());
        if pod.is_open(name_field) && suffix.is_none() {
            continue;
        }
        if validate::dns_label(name).is_err() {
            let fault = if name.len() > 63 {
                format!("has {} characters, and a volume's name has at most 63", name.len())
            } else {
                "has a dot, which a volume's name cannot have".to_owned()
            };
            let (message, help) = match suffix {
                Some(suffix) => (
                    format!("KFP names the volume after the claim, whose name, a 36-character id and {suffix:?}, {fault}"),
                    "give `pvc_name_suffix` of `kubernetes.CreatePVC()` at most 27 characters, and no dot".to_owned(),
                ),
                None => {
                    let object = kind.trim_start_matches("a ");
                    let can_move = matches!(mount.source, Source::Secret { .. } | Source::ConfigMap { .. });
                    let or_move = if can_move { "; or hand a literal name to kfpod's webhook with `kfpod set --via-webhook`" } else { "" };
                    (
                        format!("KFP names the volume after the {object}, but {name:?} {fault}"),
                        format!("rename the {object}, and {}{or_move}", subject().change()),
                    )
                }
            };
            findings.add(rules::INVALID_VOLUME_NAME, subject(), message, help);
            continue;
        }

        let first = *first_of.entry(name).or_insert(mount);
        let (other_kind, whose) = match own_volumes(pod).find(|(own, ..)| own == name) {
            Some((_, other_kind, _)) => (other_kind, "KFP's own volume"),
            None if first.source == mount.source => continue,
            None => (volume_kind(first), "another volume"),
        };
        // Argo's secret volume is not in every pod, so a clash with it is not sure to fail.
        let is_certain = !stock::VOLUMES.iter().any(|own| own.is_secret && own.name == name);
        let (rule, outcome) = if kind != other_kind && is_certain {
            (rules::NAME_COLLISION, "the two merge into one volume with two sources")
        } else {
            (rules::SHADOWED_NAME, "the two merge into one volume")
        };
        findings.add(
            rule,
            subject(),
            format!("{name:?} is also the name of {whose}, {other_kind}, and {outcome}"),
            subject().change(),
        );
    }
}

fn judge_mounts(pod: &Pod, findings: &mut Findings) {
    let mounts = pod.settings.mounts();
    for (index, Setting { field, value: mount }) in mounts.iter().enumerate() {
        let is_rival = |Setting { value: other, .. }: &&Setting<Mount>| {
            mount.is_at(&other.mount_path)
                && (&other.name, &other.source, &other.sub_path)
                    != (&mount.name, &mount.source, &mount.sub_path)
        };
        let own = own_volumes(pod).find(|(.., path)| path.is_some_and(|path| mount.is_at(path)));
        let message = match (own, mounts[..index].iter().find(is_rival)) {
            (Some((name, ..)), _) => {
                format!("this mount at {:?} hides KFP's own volume {name}", mount.mount_path)
            }
            (_, Some(other)) => format!(
                "{:?} is also mounted by {}, and only one of them is seen",
                mount.mount_path, other.field
            ),
            _ => continue,
        };
        let path = field.path().field("mountPath");
        if !pod.is_open(&path) {
            let subject = pod.subject(&path);
            findings.add(rules::DUPLICATE_MOUNT, subject.clone(), message, subject.change());
        }
    }
}

/// `None` for an empty value, which merges with anything.
fn variable_kind(variable: &EnvVar) -> Option<&'static str> {
    match &variable.value_from {
        Some(source) if source.secret_key_ref.is_some() => Some(SECRET),
        Some(source) if source.config_map_key_ref.is_some() => Some("a config map"),
        Some(_) => Some(POD_FIELD),
        None => variable.value.as_ref().filter(|value| !value.is_empty()).map(|_| "a fixed value"),
    }
}

pub(super) fn judge_variables(pod: &Pod, findings: &mut Findings) {
    let (container, written) = pod.task.container_spec();
    let of_task = pod
        .base
        .containers
        .iter()
        .flat_map(|main| main.env.iter().flatten())
        .map(|variable| (variable, None));
    let of_config =
        pod.settings.variables().iter().filter(|variable| !pod.is_open(&variable.field.path()));
    let mut earlier: HashMap<&str, Vec<&EnvVar>> = HashMap::new();
    for (variable, field) in
        of_task.chain(of_config.map(|variable| (&variable.value, Some(&variable.field))))
    {
        let (name, kind) = (variable.name.as_str(), variable_kind(variable));
        let namesakes = earlier.entry(name).or_default();
        let mut rivals: Vec<_> = namesakes
            .iter()
            .filter(|other| **other != variable)
            .map(|other| (variable_kind(other), "another call"))
            .collect();
        rivals.extend(
            matches!(name, "KFP_POD_NAME" | "KFP_POD_UID").then_some((Some(POD_FIELD), "KFP")),
        );
        if !namesakes.iter().any(|other| variable_kind(other) == kind) {
            namesakes.push(variable);
        }

        let clash = rivals.iter().find_map(|(other, whose)| {
            Some((kind?, (*other)?, whose)).filter(|(kind, other, _)| kind != other)
        });
        let (rule, message) = match (clash, rivals.first()) {
            (Some((kind, other, whose)), _) => (
                rules::NAME_COLLISION,
                format!(
                    "{whose} sets {name:?} from {other}, and this sets it from {kind}: it ends up with both"
                ),
            ),
            (None, Some((_, whose))) => (
                rules::SHADOWED_NAME,
                format!("{whose} sets {name:?} too, and only one value is kept"),
            ),
            (None, None) => continue,
        };
        let subject: Subject = match field {
            Some(field) => pod.subject(&field.path()),
            None => {
                let index = written
                    .env
                    .iter()
                    .rposition(|written| written.name == name)
                    .unwrap_or_default();
                subject_of(pod.task, container.clone().field("env").index(index).field("name"))
            }
        };
        let help = format!("give the variable another name in {}", subject.source());
        findings.add(rule, subject, message, help);
    }
}

fn judge_init_containers(pod: &Pod, findings: &mut Findings) {
    let volumes_are_known = || {
        [
            "pvcMount",
            "secretAsVolume",
            "configMapAsVolume",
            "genericEphemeralVolume",
            "emptyDirMounts",
        ]
        .into_iter()
        .all(|field| pod.is_certain(field))
    };
    for Setting { field, value: container } in pod.settings.init_containers() {
        let name = container.name.as_str();
        let clash = match name {
            "main" | "wait" => Some((
                rules::NAME_COLLISION,
                format!("KFP's pod already has a container named {name:?}"),
            )),
            "kfp-launcher" | "init" => Some((
                rules::SHADOWED_NAME,
                format!(
                    "this overwrites KFP's own init container {name:?}, which the task needs to start"
                ),
            )),
            _ => None,
        };
        if let Some((rule, message)) = clash {
            let subject = pod.subject(&field.path().field("name"));
            findings.add(rule, subject.clone(), message, subject.change());
        }

        for (index, mount) in container.volume_mounts.iter().flatten().enumerate() {
            let mut names = own_volumes(pod)
                .map(|(name, ..)| name)
                .chain(pod.settings.mounts().iter().map(|mount| mount.value.name.as_str()));
            let path = field.path().field("volumeMounts").index(index).field("volumeName");
            if !names.any(|name| name == mount.name) && volumes_are_known() && !pod.is_open(&path) {
                let help = "add the volume to the same task, as with `kubernetes.empty_dir_mount()`, or correct `volume_mounts`";
                findings.add(
                    rules::BAD_REFERENCE,
                    pod.subject(&path),
                    format!("the pod has no volume {:?}", mount.name),
                    help,
                );
            }
        }
    }
}
