//! What the operator lets a pipeline's author do.

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::LazyLock;

use kfpod_driver::Options;
use kfpod_policy::{SitePolicy, extras};
use kfpod_types::KubernetesExecutorConfig;
use kfpod_types::kfpod::v1::PodExtras;

const CROSS_NAMESPACE_AFFINITY: &str = "crossNamespaceAffinity";

/// Lists the permissions, and the test of whether a config needs each.
macro_rules! permissions {
    ($($field:ident $name:literal,)+) => {
        const NAMES: &[&str] = &[$($name,)+ CROSS_NAMESPACE_AFFINITY];

        fn fields_in(config: &KubernetesExecutorConfig) -> impl Iterator<Item = &'static str> {
            // No `..`: a new field of the proto does not compile until it has a permission.
            let KubernetesExecutorConfig { $($field),+ } = config;
            [$(is_set($field).then_some($name)),+].into_iter().flatten()
        }
    };
}

permissions! {
    secret_as_volume "secretAsVolume",
    secret_as_env "secretAsEnv",
    pvc_mount "pvcMount",
    node_selector "nodeSelector",
    pod_metadata "podMetadata",
    image_pull_secret "imagePullSecret",
    image_pull_policy "imagePullPolicy",
    config_map_as_volume "configMapAsVolume",
    config_map_as_env "configMapAsEnv",
    active_deadline_seconds "activeDeadlineSeconds",
    field_path_as_env "fieldPathAsEnv",
    tolerations "tolerations",
    generic_ephemeral_volume "genericEphemeralVolume",
    node_affinity "nodeAffinity",
    pod_affinity "podAffinity",
    enabled_shared_memory "enabledSharedMemory",
    empty_dir_mounts "emptyDirMounts",
    security_context "securityContext",
    init_containers "initContainers",
    pod_resource_claims "podResourceClaims",
}

/// The fields of `PodExtras`, in the order of [`extras::fields`]. None is allowed by default.
static EXTRAS_NAMES: LazyLock<[String; 10]> = LazyLock::new(|| {
    extras::fields(&PodExtras::default()).map(|(name, _)| format!("extras.{name}"))
});

fn all_names() -> impl Iterator<Item = &'static str> {
    NAMES.iter().copied().chain(EXTRAS_NAMES.iter().map(String::as_str))
}

/// What is allowed unless the operator gives a list. A field that KFP adds is denied until it is here.
const DEFAULT_NAMES: &[&str] = &[
    "secretAsVolume",
    "secretAsEnv",
    "pvcMount",
    "nodeSelector",
    "podMetadata",
    "imagePullSecret",
    "imagePullPolicy",
    "configMapAsVolume",
    "configMapAsEnv",
    "activeDeadlineSeconds",
    "fieldPathAsEnv",
    "tolerations",
    "genericEphemeralVolume",
    "nodeAffinity",
    "podAffinity",
    "enabledSharedMemory",
    "emptyDirMounts",
    "securityContext",
    "podResourceClaims",
];

fn is_set<T: Default + PartialEq>(field: &T) -> bool {
    *field != T::default()
}

/// A field of the config by its JSON name, or `crossNamespaceAffinity`: pod affinity that looks
/// into other namespaces. A field of `PodExtras` has a prefix, as in `extras.runtimeClassName`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Permission(&'static str);

impl FromStr for Permission {
    type Err = UnknownPermission;

    /// Takes any letter case, and snake_case.
    fn from_str(text: &str) -> Result<Self, UnknownPermission> {
        let letters = text.trim().replace(['_', '-'], "");
        let name = all_names().find(|name| name.eq_ignore_ascii_case(&letters));
        name.map(Self).ok_or(UnknownPermission)
    }
}

impl fmt::Display for Permission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

/// No permission has that name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected one of {}", all_names().collect::<Vec<_>>().join(", "))]
pub struct UnknownPermission;

/// The operator's choices.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct WebhookOptions {
    /// What a config may use. The default is a fixed list, which does not grow when KFP adds a field.
    /// Of today's permissions it lacks `initContainers`, which run any image, and
    /// `crossNamespaceAffinity`, which can keep other tenants' pods off nodes.
    pub allowed: BTreeSet<Permission>,
    /// The run-as defaults of the pods that have a config.
    pub defaults: Options,
    /// The site policy, for every pod of a KFP run.
    pub site: Option<SitePolicy>,
    /// A file that [`serve`](crate::serve) reads [`Self::site`] from, at its start and when it changes.
    pub site_file: Option<PathBuf>,
    /// Admits every pod as it is, and logs what it would have done.
    pub audit: bool,
}

impl Default for WebhookOptions {
    fn default() -> Self {
        let allowed = DEFAULT_NAMES.iter().copied().map(Permission).collect();
        Self { allowed, defaults: Options::default(), site: None, site_file: None, audit: false }
    }
}

impl WebhookOptions {
    /// What an author's extras need and are not allowed.
    pub(crate) fn lacking_for(&self, asked: &PodExtras) -> Vec<&'static str> {
        let needed = extras::fields(asked)
            .into_iter()
            .zip(EXTRAS_NAMES.iter())
            .filter(|((_, is_set), _)| *is_set);
        needed
            .map(|(_, name)| name.as_str())
            .filter(|name| !self.allowed.contains(&Permission(name)))
            .collect()
    }

    /// What a config for a pod in `namespace` needs and is not allowed.
    pub(crate) fn lacking(
        &self,
        config: &KubernetesExecutorConfig,
        namespace: &str,
    ) -> Vec<&'static str> {
        let crosses_namespaces = config.pod_affinity.iter().any(|term| {
            let is_foreign = |name: &String| name != namespace && name != "{{workflow.namespace}}";
            term.namespaces.iter().any(is_foreign)
                || !term.match_namespace_labels.is_empty()
                || !term.match_namespace_expressions.is_empty()
        });
        let needed =
            fields_in(config).chain(crosses_namespaces.then_some(CROSS_NAMESPACE_AFFINITY));
        needed.filter(|name| !self.allowed.contains(&Permission(name))).collect()
    }
}
