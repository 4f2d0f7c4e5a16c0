//! Which of a config's fields each release reads.

use std::fmt;

use kfpod_types::kfp_kubernetes::pvc_mount::PvcReference;
use kfpod_types::prost_types::value::Kind;
use kfpod_types::{FieldPath, InputParameterSpec, KubernetesExecutorConfig};

use crate::Backend;

/// The release that first reads `…_parameter` and most `…_json` fields.
const PARAMETERS: u16 = 5;

/// A field of a config that a release does not apply.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gap {
    /// The field.
    pub path: FieldPath,
    /// The first release that applies it, if any does.
    pub since: Option<Backend>,
    pub(crate) loss: Loss,
    /// The release's schema has the field, so that it is not refused.
    pub(crate) is_in_schema: bool,
}

/// What a task lacks when a release skips the field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Loss {
    /// The field has its default value, or an older twin says the same.
    Nothing,
    /// An older field could say the same, but does not.
    Spelling,
    Setting,
}

impl Gap {
    /// Whether the release has no way at all to say what the field says.
    pub fn is_inexpressible(&self) -> bool {
        self.loss == Loss::Setting
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.since {
            Some(since) => write!(f, "{} needs KFP {since} or later", self.path),
            None => write!(f, "no KFP release applies {}", self.path),
        }
    }
}

impl Backend {
    /// Rewrites a config into the fields that this release applies, and lists those that it had to
    /// change. Where a gap [is inexpressible](Gap::is_inexpressible), the config no longer means what it did.
    #[allow(deprecated)]
    #[doc(hidden)]
    pub fn respell(self, config: &mut KubernetesExecutorConfig) -> Vec<Gap> {
        let mut gaps = Gaps { backend: self, found: Vec::new() };
        let top = |field: &'static str| FieldPath::default().field(field);

        gaps.remove(top("imagePullPolicy"), &mut config.image_pull_policy, 1);
        gaps.remove(top("imagePullSecret"), &mut config.image_pull_secret, 1);
        gaps.remove(top("configMapAsVolume"), &mut config.config_map_as_volume, 1);
        gaps.remove(top("configMapAsEnv"), &mut config.config_map_as_env, 1);
        gaps.remove(top("podMetadata"), &mut config.pod_metadata, 1);
        gaps.remove(top("activeDeadlineSeconds"), &mut config.active_deadline_seconds, 1);
        gaps.remove(top("fieldPathAsEnv"), &mut config.field_path_as_env, 1);
        gaps.remove(top("tolerations"), &mut config.tolerations, 1);
        gaps.remove(top("genericEphemeralVolume"), &mut config.generic_ephemeral_volume, 2);
        gaps.remove(top("emptyDirMounts"), &mut config.empty_dir_mounts, 3);
        gaps.remove(top("securityContext"), &mut config.security_context, 16);
        gaps.remove(top("initContainers"), &mut config.init_containers, 18);
        gaps.remove(top("podResourceClaims"), &mut config.pod_resource_claims, 18);
        // These three were in the schema before, or without, a backend that applies them.
        gaps.remove_unapplied(top("nodeAffinity"), &mut config.node_affinity, 1, Some(14));
        gaps.remove_unapplied(top("podAffinity"), &mut config.pod_affinity, 1, None);
        gaps.remove_unapplied(
            top("enabledSharedMemory"),
            &mut config.enabled_shared_memory,
            3,
            None,
        );

        macro_rules! named {
            ($($list:ident $list_name:literal: $literal:ident, $parameter:ident $name:literal $(, optional since $since:literal)?;)+) => {$(
                for (index, item) in config.$list.iter_mut().enumerate() {
                    let path = |field: &'static str| top($list_name).index(index).field(field);
                    gaps.name(path($name), &mut item.$literal, &mut item.$parameter);
                    $(gaps.optional(path("optional"), &mut item.optional, $since);)?
                }
            )+};
        }
        named! {
            secret_as_volume "secretAsVolume": secret_name, secret_name_parameter "secretNameParameter", optional since 2;
            secret_as_env "secretAsEnv": secret_name, secret_name_parameter "secretNameParameter", optional since 15;
            config_map_as_volume "configMapAsVolume": config_map_name, config_map_name_parameter "configMapNameParameter", optional since 2;
            config_map_as_env "configMapAsEnv": config_map_name, config_map_name_parameter "configMapNameParameter", optional since 15;
            image_pull_secret "imagePullSecret": secret_name, secret_name_parameter "secretNameParameter";
        }
        for (index, claim) in config.pvc_mount.iter_mut().enumerate() {
            let path = |field: &'static str| top("pvcMount").index(index).field(field);
            gaps.remove(path("subPath"), &mut claim.sub_path, 16);
            gaps.twin(
                path("pvcNameParameter"),
                &mut claim.pvc_reference,
                &mut claim.pvc_name_parameter,
                |spec| PvcReference::from_parameter(spec).map(Some),
            );
        }
        if let Some(selector) = &mut config.node_selector {
            gaps.twin(
                top("nodeSelector").field("nodeSelectorJson"),
                &mut selector.labels,
                &mut selector.node_selector_json,
                |spec| {
                    let Some(Kind::StructValue(labels)) = &spec.as_constant()?.kind else {
                        return None;
                    };
                    labels
                        .fields
                        .iter()
                        .map(|(key, value)| Some((key.clone(), plain_text(value.kind.as_ref()?)?)))
                        .collect()
                },
            );
        }
        for (index, toleration) in config.tolerations.iter_mut().enumerate() {
            gaps.twin(
                top("tolerations").index(index).field("tolerationJson"),
                &mut (),
                &mut toleration.toleration_json,
                |_| None,
            );
        }
        gaps.found
    }
}

struct Gaps {
    backend: Backend,
    found: Vec<Gap>,
}

impl Gaps {
    fn add(&mut self, path: FieldPath, since: u16, loss: Loss) {
        self.found.push(Gap {
            path,
            since: Some(Backend::release(since)),
            loss,
            is_in_schema: false,
        });
    }

    fn remove<T: Default + PartialEq>(&mut self, path: FieldPath, field: &mut T, since: u16) {
        self.remove_unapplied(path, field, since, Some(since));
    }

    fn remove_unapplied<T: Default + PartialEq>(
        &mut self,
        path: FieldPath,
        field: &mut T,
        in_schema: u16,
        applied: Option<u16>,
    ) {
        if !applied.is_some_and(|since| self.backend.has(since))
            && std::mem::take(field) != T::default()
        {
            let (since, is_in_schema) =
                (applied.map(Backend::release), self.backend.has(in_schema));
            self.found.push(Gap { path, since, loss: Loss::Setting, is_in_schema });
        }
    }

    /// The SDK writes `optional: false` whether or not the user asked for it.
    fn optional(&mut self, path: FieldPath, optional: &mut Option<bool>, since: u16) {
        if let Some(optional) = optional.take_if(|_| !self.backend.has(since)) {
            self.add(path, since, if optional { Loss::Setting } else { Loss::Nothing });
        }
    }

    fn name(
        &mut self,
        path: FieldPath,
        literal: &mut String,
        parameter: &mut Option<InputParameterSpec>,
    ) {
        self.twin(path, literal, parameter, |spec| plain_text(spec.as_constant()?.kind.as_ref()?));
    }

    /// Moves a parameter into its older twin. One that does not fit there stays where it is.
    fn twin<T: PartialEq>(
        &mut self,
        path: FieldPath,
        twin: &mut T,
        parameter: &mut Option<InputParameterSpec>,
        convert: impl Fn(&InputParameterSpec) -> Option<T>,
    ) {
        let Some(spec) = parameter.as_ref().filter(|_| !self.backend.has(PARAMETERS)) else {
            return;
        };
        let Some(converted) =
            convert(spec).filter(|_| spec.parameter_expression_selector.is_empty())
        else {
            return self.add(path, PARAMETERS, Loss::Setting);
        };
        self.add(path, PARAMETERS, if *twin == converted { Loss::Nothing } else { Loss::Spelling });
        (*twin, *parameter) = (converted, None);
    }
}

/// A string without one of KFP's placeholders, which only a parameter can hold.
fn plain_text(value: &Kind) -> Option<String> {
    match value {
        Kind::StringValue(text) if !text.contains("{{$") => Some(text.clone()),
        _ => None,
    }
}
