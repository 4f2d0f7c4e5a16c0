//! Which of a config's fields each release reads.

use std::fmt;

use kfpod_types::kfp_kubernetes::pvc_mount::PvcReference;
use kfpod_types::prost_types::value::Kind;
use kfpod_types::{FieldPath, InputParameterSpec, KubernetesExecutorConfig};

use crate::{Feature, Release};

/// A field of a config that a release does not apply.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnsupportedField {
    /// The field.
    pub path: FieldPath,
    /// The first release that applies it, if any does.
    pub since: Option<Release>,
    /// What the task lacks without it.
    pub loss: Loss,
    /// The release's schema has the field, so the release ignores it and does not refuse it.
    pub is_in_schema: bool,
    /// The field gives an object's name, which the setting cannot do without.
    pub is_name: bool,
}

/// What a task lacks when a release skips a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss {
    /// Nothing: the field has its default value, or a deprecated field says the same.
    Nothing,
    /// The setting, until [`Release::downgrade`] writes it into the deprecated field.
    UntilDowngraded,
    /// The setting, which the release cannot express at all.
    Setting,
}

impl fmt::Display for UnsupportedField {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.since {
            Some(since) => write!(f, "{} needs KFP {since} or later", self.path),
            None => write!(f, "no KFP release applies {}", self.path),
        }
    }
}

fn top(field: &'static str) -> FieldPath {
    FieldPath::default().field(field)
}

impl Release {
    /// Rewrites a config into the fields that this release applies, and lists those that it had to
    /// change. After a [`Loss::Setting`] the config no longer means what it did.
    pub fn downgrade(self, config: &mut KubernetesExecutorConfig) -> Vec<UnsupportedField> {
        self.rewrite(config, false)
    }

    /// The same, but a setting that the release cannot express stays, and is not listed.
    pub fn downgrade_without_loss(
        self,
        config: &mut KubernetesExecutorConfig,
    ) -> Vec<UnsupportedField> {
        let mut fields = self.rewrite(config, true);
        fields.retain(|field| field.loss != Loss::Setting);
        fields
    }

    #[allow(deprecated)]
    fn rewrite(
        self,
        config: &mut KubernetesExecutorConfig,
        keeps_settings: bool,
    ) -> Vec<UnsupportedField> {
        // No `..`: a new field of the proto does not compile until it has its release.
        let KubernetesExecutorConfig {
            secret_as_volume,
            secret_as_env,
            pvc_mount,
            node_selector,
            pod_metadata,
            image_pull_secret,
            image_pull_policy,
            config_map_as_volume,
            config_map_as_env,
            active_deadline_seconds,
            field_path_as_env,
            tolerations,
            generic_ephemeral_volume,
            node_affinity,
            pod_affinity,
            enabled_shared_memory,
            empty_dir_mounts,
            security_context,
            init_containers,
            pod_resource_claims,
        } = config;
        let mut fields = Fields { release: self, keeps_settings, unsupported: Vec::new() };
        macro_rules! require {
            ($($field:ident $name:literal: $feature:ident,)+) => {
                $(fields.require(Feature::$feature, $field, || top($name));)+
            };
        }
        require! {
            image_pull_policy "imagePullPolicy": ImagePull,
            image_pull_secret "imagePullSecret": ImagePull,
            config_map_as_volume "configMapAsVolume": ConfigMaps,
            config_map_as_env "configMapAsEnv": ConfigMaps,
            pod_metadata "podMetadata": PodMetadata,
            active_deadline_seconds "activeDeadlineSeconds": TaskDeadline,
            field_path_as_env "fieldPathAsEnv": FieldPathVariables,
            tolerations "tolerations": Tolerations,
            generic_ephemeral_volume "genericEphemeralVolume": EphemeralVolumes,
            empty_dir_mounts "emptyDirMounts": EmptyDirs,
            security_context "securityContext": SecurityContext,
            init_containers "initContainers": InitContainers,
            pod_resource_claims "podResourceClaims": ResourceClaims,
        }

        // These three were in the schema before, or without, a backend that applies them.
        if !self.has(Feature::NodeAffinity) {
            let has_json = node_affinity.iter().any(|term| term.node_affinity_json.is_some());
            let is_in_schema = self.has(Feature::AffinityFields) && !has_json;
            let since = self.next_change(Feature::NodeAffinity);
            fields.remove(node_affinity, || top("nodeAffinity"), since, is_in_schema);
        }
        fields.remove(pod_affinity, || top("podAffinity"), None, self.has(Feature::AffinityFields));
        let is_in_schema = self.has(Feature::SharedMemoryField);
        fields.remove(enabled_shared_memory, || top("enabledSharedMemory"), None, is_in_schema);

        macro_rules! names {
            ($($list:ident $list_name:literal: $literal:ident, $parameter:ident $name:literal $(, $optional:ident)?;)+) => {$(
                for (index, item) in $list.iter_mut().enumerate() {
                    let path = |field| move || top($list_name).index(index).field(field);
                    fields.name(path($name), &mut item.$literal, &mut item.$parameter, |spec| {
                        plain_text(spec.as_constant()?.kind.as_ref()?)
                    });
                    $(fields.optional(Feature::$optional, &mut item.optional, path("optional"));)?
                }
            )+};
        }
        names! {
            secret_as_volume "secretAsVolume": secret_name, secret_name_parameter "secretNameParameter", OptionalVolumes;
            secret_as_env "secretAsEnv": secret_name, secret_name_parameter "secretNameParameter", OptionalVariables;
            config_map_as_volume "configMapAsVolume": config_map_name, config_map_name_parameter "configMapNameParameter", OptionalVolumes;
            config_map_as_env "configMapAsEnv": config_map_name, config_map_name_parameter "configMapNameParameter", OptionalVariables;
            image_pull_secret "imagePullSecret": secret_name, secret_name_parameter "secretNameParameter";
        }
        for (index, claim) in pvc_mount.iter_mut().enumerate() {
            let path = |field| move || top("pvcMount").index(index).field(field);
            fields.require(Feature::SubPath, &mut claim.sub_path, path("subPath"));
            let (reference, parameter) = (&mut claim.pvc_reference, &mut claim.pvc_name_parameter);
            fields.name(path("pvcNameParameter"), reference, parameter, |spec| {
                PvcReference::from_parameter(spec).map(Some)
            });
        }
        if let Some(selector) = node_selector {
            let path = || top("nodeSelector").field("nodeSelectorJson");
            fields.parameter(
                path,
                &mut selector.labels,
                &mut selector.node_selector_json,
                |spec| {
                    let Some(Kind::StructValue(labels)) = &spec.as_constant()?.kind else {
                        return None;
                    };
                    let labels = labels.fields.iter();
                    labels
                        .map(|(key, value)| Some((key.clone(), plain_text(value.kind.as_ref()?)?)))
                        .collect()
                },
            );
        }
        for (index, toleration) in tolerations.iter_mut().enumerate() {
            let path = || top("tolerations").index(index).field("tolerationJson");
            fields.parameter(path, &mut (), &mut toleration.toleration_json, |_| None);
        }
        fields.unsupported
    }
}

struct Fields {
    release: Release,
    keeps_settings: bool,
    unsupported: Vec<UnsupportedField>,
}

impl Fields {
    fn add(&mut self, path: FieldPath, feature: Feature, loss: Loss) {
        let since = self.release.next_change(feature);
        self.unsupported.push(UnsupportedField {
            path,
            since,
            loss,
            is_in_schema: false,
            is_name: false,
        });
    }

    fn require<T: Default + PartialEq>(
        &mut self,
        feature: Feature,
        field: &mut T,
        path: impl Fn() -> FieldPath,
    ) {
        if !self.release.has(feature) {
            self.remove(field, path, self.release.next_change(feature), false);
        }
    }

    fn remove<T: Default + PartialEq>(
        &mut self,
        field: &mut T,
        path: impl Fn() -> FieldPath,
        since: Option<Release>,
        is_in_schema: bool,
    ) {
        if !self.keeps_settings && std::mem::take(field) != T::default() {
            self.unsupported.push(UnsupportedField {
                path: path(),
                since,
                loss: Loss::Setting,
                is_in_schema,
                is_name: false,
            });
        }
    }

    /// The SDK writes `optional: false` whether or not the user asked for it.
    fn optional(
        &mut self,
        feature: Feature,
        optional: &mut Option<bool>,
        path: impl Fn() -> FieldPath,
    ) {
        if let Some(optional) = optional
            .take_if(|optional| !(self.release.has(feature) || (*optional && self.keeps_settings)))
        {
            self.add(path(), feature, if optional { Loss::Setting } else { Loss::Nothing });
        }
    }

    /// Like [`Self::parameter`], for the name of an object.
    fn name<T: PartialEq>(
        &mut self,
        path: impl Fn() -> FieldPath,
        deprecated: &mut T,
        parameter: &mut Option<InputParameterSpec>,
        convert: impl Fn(&InputParameterSpec) -> Option<T>,
    ) {
        let before = self.unsupported.len();
        self.parameter(path, deprecated, parameter, convert);
        self.unsupported[before..].iter_mut().for_each(|field| field.is_name = true);
    }

    /// Moves a parameter into the deprecated field. One that does not fit there stays where it is.
    fn parameter<T: PartialEq>(
        &mut self,
        path: impl Fn() -> FieldPath,
        deprecated: &mut T,
        parameter: &mut Option<InputParameterSpec>,
        convert: impl Fn(&InputParameterSpec) -> Option<T>,
    ) {
        let feature = Feature::ConfigParameters;
        let Some(spec) = parameter.as_ref().filter(|_| !self.release.has(feature)) else { return };
        let Some(converted) =
            convert(spec).filter(|_| spec.parameter_expression_selector.is_empty())
        else {
            return self.add(path(), feature, Loss::Setting);
        };
        self.add(
            path(),
            feature,
            if *deprecated == converted { Loss::Nothing } else { Loss::UntilDowngraded },
        );
        (*deprecated, *parameter) = (converted, None);
    }
}

/// A string without one of KFP's placeholders, which only a parameter can hold.
fn plain_text(value: &Kind) -> Option<String> {
    match value {
        Kind::StringValue(text) if !text.contains("{{$") => Some(text.clone()),
        _ => None,
    }
}
