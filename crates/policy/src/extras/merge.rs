//! Adds valid extras to a pod.

use kfpod_driver::k8s_openapi::api::core::v1::{
    CSIVolumeSource, ConfigMapEnvSource, EnvFromSource, EnvVar, HostPathVolumeSource,
    LocalObjectReference, NFSVolumeSource, PodSpec, SecretEnvSource, Volume, VolumeMount,
};
use kfpod_driver::placeholder::{self, Reader};
use kfpod_k8s::is_same_folder;
use kfpod_types::FieldPath;
use kfpod_types::kfpod::v1::PodExtras;
use kfpod_types::kfpod::v1::pod_extras::{Mount, env_source, mount};

use crate::{UnknownAmount, amounts, main_field, main_index, top};

/// Each field of the pod that was written, with the field of the extras that gave it its value.
pub(crate) type Written = Vec<(FieldPath, FieldPath)>;

pub(crate) struct Merge<'a> {
    pub(crate) extras: &'a PodExtras,
    /// Whether the extras replace the pod's own values.
    pub(crate) overrides: bool,
    /// Whether somebody chose the pod's account. The one that KFP gives every run is no value of its own.
    pub(crate) has_own_account: bool,
    /// The resources for which the pod came with a limit. The API server makes that the request too.
    pub(crate) own_limits: &'a [String],
    /// The pod will have these.
    pub(crate) unknown_amounts: &'a [UnknownAmount],
}

impl Merge<'_> {
    pub(crate) fn into_pod(self, spec: &mut PodSpec) -> Written {
        let mut written = Written::new();
        let Some(main) = main_index(spec) else { return written };
        self.names(spec, &mut written);
        self.groups(spec, &mut written);
        self.resources(spec, main, &mut written);
        self.variables(spec, main, &mut written);
        self.variable_sources(spec, main, &mut written);
        for (index, mount) in self.extras.mounts.iter().enumerate() {
            let fields = self.mount(mount, spec, main);
            written.extend(fields.into_iter().map(|field| (field, top("mounts").index(index))));
        }
        written
    }

    fn names(&self, spec: &mut PodSpec, written: &mut Written) {
        let extras = self.extras;
        let has_own_scheduler = spec.scheduler_name.as_deref() != Some("default-scheduler");
        for (field, name, own, is_chosen) in [
            ("runtimeClassName", &extras.runtime_class_name, &mut spec.runtime_class_name, true),
            ("priorityClassName", &extras.priority_class_name, &mut spec.priority_class_name, true),
            (
                "serviceAccountName",
                &extras.service_account_name,
                &mut spec.service_account_name,
                self.has_own_account,
            ),
            ("schedulerName", &extras.scheduler_name, &mut spec.scheduler_name, has_own_scheduler),
        ] {
            if !name.is_empty() && (self.overrides || own.is_none() || !is_chosen) {
                *own = Some(name.clone());
                written.push((top("spec").field(field), top(field)));
            }
        }
    }

    fn groups(&self, spec: &mut PodSpec, written: &mut Written) {
        let at = || top("spec").field("securityContext");
        if let Some(group) = self.extras.fs_group {
            let own = &mut spec.security_context.get_or_insert_default().fs_group;
            if self.overrides || own.is_none() {
                *own = Some(group);
                written.push((at().field("fsGroup"), top("fsGroup")));
            }
        }
        for (index, group) in self.extras.supplemental_groups.iter().enumerate() {
            let own = spec
                .security_context
                .get_or_insert_default()
                .supplemental_groups
                .get_or_insert_default();
            if !own.contains(group) {
                written.push((
                    at().field("supplementalGroups").index(own.len()),
                    top("supplementalGroups").index(index),
                ));
                own.push(*group);
            }
        }
    }

    fn resources(&self, spec: &mut PodSpec, main: usize, written: &mut Written) {
        let Some(resources) = &self.extras.resources else { return };
        for (list, wanted) in
            [(amounts::LIMITS, &resources.limits), (amounts::REQUESTS, &resources.requests)]
        {
            for (resource, amount) in wanted {
                let is_own = |own: &UnknownAmount| {
                    [list, amounts::LIMITS].contains(&own.list)
                        && own.resource.as_ref() == Some(resource)
                };
                let has_own =
                    self.own_limits.contains(resource) || self.unknown_amounts.iter().any(is_own);
                if has_own && !self.overrides {
                    continue;
                }
                let lists = amounts::set(
                    &mut spec.containers[main],
                    (list, resource, amount),
                    self.overrides,
                );
                let field = |list| top("resources").field(list).key(resource);
                written.extend(
                    lists.into_iter().map(|to| (main_field(main).join(&field(to)), field(list))),
                );
            }
        }
    }

    fn variables(&self, spec: &mut PodSpec, main: usize, written: &mut Written) {
        for (name, text) in &self.extras.env {
            // As a placeholder's value it is escaped, so the kubelet expands no `$(VAR)` in it.
            let value = placeholder::fill("{{value}}", Reader::Kubelet, |_| Some(text.clone()));
            let value = (!value.is_empty()).then(|| value.to_string());
            let added = EnvVar { name: name.clone(), value, ..Default::default() };
            let own = spec.containers[main].env.get_or_insert_default();
            // Of two variables with one name, the last counts.
            let index = own.iter().rposition(|own| own.name == *name).unwrap_or(own.len());
            match own.get_mut(index) {
                None => own.push(added),
                Some(own) if self.overrides => *own = added,
                Some(_) => continue,
            }
            written.push((main_field(main).field("env").index(index), top("env").key(name)));
        }
    }

    fn variable_sources(&self, spec: &mut PodSpec, main: usize, written: &mut Written) {
        for (index, source) in self.extras.env_from.iter().enumerate() {
            let mut added = EnvFromSource::default();
            match source.source.clone() {
                Some(env_source::Source::Secret(name)) => {
                    added.secret_ref = Some(SecretEnvSource { name, optional: None })
                }
                Some(env_source::Source::ConfigMap(name)) => {
                    added.config_map_ref = Some(ConfigMapEnvSource { name, optional: None })
                }
                None => continue,
            }
            let own = spec.containers[main].env_from.get_or_insert_default();
            if !own.contains(&added) {
                written.push((
                    main_field(main).field("envFrom").index(own.len()),
                    top("envFrom").index(index),
                ));
                own.push(added);
            }
        }
    }

    /// Returns the fields that it wrote.
    fn mount(&self, wanted: &Mount, spec: &mut PodSpec, main: usize) -> Vec<FieldPath> {
        let mounts = spec.containers[main].volume_mounts.get_or_insert_default();
        let taken =
            mounts.iter().position(|own| is_same_folder(&own.mount_path, &wanted.mount_path));
        let Some(source) = wanted.source.as_ref().filter(|_| self.overrides || taken.is_none())
        else {
            return Vec::new();
        };
        let volumes = spec.volumes.get_or_insert_default();
        let volume = add_volume(source, volumes);
        let mount = VolumeMount {
            name: volumes[volume].name.clone(),
            // The pod's spelling of the path stays: it is the key by which a patch finds the mount.
            mount_path: taken.map_or(&wanted.mount_path, |index| &mounts[index].mount_path).clone(),
            read_only: wanted.read_only.then_some(true),
            ..Default::default()
        };
        let index = taken.unwrap_or(mounts.len());
        mounts.splice(index..index + usize::from(taken.is_some()), [mount]);
        vec![
            top("spec").field("volumes").index(volume),
            main_field(main).field("volumeMounts").index(index),
        ]
    }
}

/// Returns the index of the volume, which is new unless the pod has it.
fn add_volume(source: &mount::Source, volumes: &mut Vec<Volume>) -> usize {
    let unless_empty = |text: String| (!text.is_empty()).then_some(text);
    let mut volume = Volume::default();
    let stem = match source.clone() {
        mount::Source::Nfs(nfs) => {
            volume.nfs = Some(NFSVolumeSource {
                server: nfs.server,
                path: nfs.path,
                read_only: nfs.read_only.then_some(true),
            });
            "nfs"
        }
        mount::Source::Csi(csi) => {
            volume.csi = Some(CSIVolumeSource {
                driver: csi.driver,
                read_only: csi.read_only.then_some(true),
                fs_type: unless_empty(csi.fs_type),
                volume_attributes: (!csi.volume_attributes.is_empty())
                    .then_some(csi.volume_attributes),
                node_publish_secret_ref: csi
                    .node_publish_secret_ref
                    .map(|secret| LocalObjectReference { name: secret.name }),
            });
            "csi"
        }
        mount::Source::HostPath(host) => {
            volume.host_path =
                Some(HostPathVolumeSource { path: host.path, type_: unless_empty(host.r#type) });
            "host"
        }
    };
    // The API server gives a host path the empty type.
    let host_path = |volume: &Volume| {
        volume.host_path.clone().map(|host| (host.path, host.type_.unwrap_or_default()))
    };
    let is_equal = |own: &Volume| {
        (&own.nfs, &own.csi, host_path(own)) == (&volume.nfs, &volume.csi, host_path(&volume))
    };
    volumes.iter().position(is_equal).unwrap_or_else(|| {
        let taken: std::collections::HashSet<&str> =
            volumes.iter().map(|own| own.name.as_str()).collect();
        let mut names = (1_usize..).map(|number| format!("kfpod-{stem}-{number}"));
        volume.name = names.find(|name| !taken.contains(name.as_str())).unwrap_or_default();
        volumes.push(volume);
        volumes.len() - 1
    })
}
