//! Moves what a release would ignore or refuse into the annotation that the webhook applies.

use kfpod_driver::{Code, Settings, Severity};
use kfpod_k8s::validate;
use kfpod_policy::annotation;
use kfpod_stock::{Loss, Release, pod};
use kfpod_types::KubernetesExecutorConfig as Config;
use kfpod_types::prost::Message;

/// Moves the settings that the backend would ignore or refuse into the config's own
/// `kfpod/config` annotation, and adds the label for the webhook.
///
/// `passes_through` says whether a field, by its JSON name, goes to a `TaskConfig` input. The
/// result has a sentence for each such setting that has to stay, and for moved init containers,
/// which a webhook denies by default.
pub(super) fn hand_over(
    config: &mut Config,
    release: Release,
    passes_through: &dyn Fn(&str) -> bool,
) -> Vec<String> {
    if *config == Config::default() {
        return Vec::new();
    }
    let mut mover =
        Mover { release, passes_through, moved: Config::default(), warnings: Vec::new() };
    // KFP would merge a secret or config map with any other volume of its name. A secret keeps its name against a config map.
    let of_backend =
        pod::task_pod(release, "", false).spec.and_then(|spec| spec.volumes).unwrap_or_default();
    let volume_names = |config: &Config| {
        volume_names(config)
            .into_iter()
            .chain(of_backend.iter().map(|own| own.name.clone()))
            .collect::<Vec<_>>()
    };
    let taken_for_secrets = volume_names(&Config {
        secret_as_volume: Vec::new(),
        config_map_as_volume: Vec::new(),
        ..config.clone()
    });
    let taken_for_maps =
        volume_names(&Config { config_map_as_volume: Vec::new(), ..config.clone() });
    macro_rules! lists {
        ($($field:ident $name:literal,)+) => {$(
            for (index, item) in std::mem::take(&mut config.$field).into_iter().enumerate() {
                let alone = Config { $field: vec![item.clone()], ..Default::default() };
                let taken: &[String] = match $name {
                    "secretAsVolume" => &taken_for_secrets,
                    "configMapAsVolume" => &taken_for_maps,
                    _ => &[],
                };
                let is_forced = volume_name(&alone).is_some_and(|name| taken.contains(&name));
                let receiver = if mover.moves($name, Some(index), &alone, is_forced) { &mut mover.moved } else { &mut *config };
                receiver.$field.push(item);
            }
        )+};
    }
    lists! {
        pvc_mount "pvcMount",
        secret_as_volume "secretAsVolume",
        config_map_as_volume "configMapAsVolume",
        secret_as_env "secretAsEnv",
        config_map_as_env "configMapAsEnv",
        pod_affinity "podAffinity",
        pod_resource_claims "podResourceClaims",
    }
    macro_rules! singles {
        ($($field:ident $name:literal),+) => {$(
            if mover.moves($name, None, &Config { $field: config.$field.clone(), ..Default::default() }, false) {
                mover.moved.$field = std::mem::take(&mut config.$field);
            }
        )+};
    }
    singles!(enabled_shared_memory "enabledSharedMemory", security_context "securityContext");
    // Init containers run in order, so they move together: also when one mounts a volume that has moved.
    let all = Config { init_containers: config.init_containers.clone(), ..Default::default() };
    if mover.moves("initContainers", None, &all, mounts_a_volume_of(&all, &mover.moved)) {
        mover.moved.init_containers = std::mem::take(&mut config.init_containers);
        mover.warnings.push(
            "the webhook denies the pod unless its operator allows initContainers".to_owned(),
        );
    }

    annotation::write(config, &mover.moved);
    mover.warnings
}

/// The settings in the config's annotation. The error says why they cannot be read whole.
pub(super) fn handed(config: &Config) -> Result<Option<Config>, String> {
    let Some(encoded) = annotation::of_config(config) else { return Ok(None) };
    let reason = match annotation::decode(encoded) {
        Ok((settings, false)) => return Ok(Some(settings)),
        Ok(_) => "has fields of a newer KFP, which would be lost".to_owned(),
        Err(reason) => reason,
    };
    Err(format!("the annotation {} {reason}", annotation::KEY))
}

/// Undoes [`hand_over`].
pub(super) fn take_back(config: &mut Config) -> Result<(), String> {
    let Some(settings) = handed(config)? else { return Ok(()) };
    annotation::write(config, &Config::default());
    config.merge(settings.encode_to_vec().as_slice()).map_err(|error| error.to_string())
}

struct Mover<'a> {
    release: Release,
    passes_through: &'a dyn Fn(&str) -> bool,
    moved: Config,
    warnings: Vec<String>,
}

impl Mover<'_> {
    /// `alone` is a config with nothing but the setting.
    fn moves(
        &mut self,
        field: &str,
        index: Option<usize>,
        alone: &Config,
        is_forced: bool,
    ) -> bool {
        let is_lacking = self
            .release
            .downgrade(&mut alone.clone())
            .iter()
            .any(|field| field.loss == Loss::Setting);
        let has_no_volume_name =
            volume_name(alone).is_some_and(|name| validate::dns_label(&name).is_err());
        if !is_lacking && !has_no_volume_name && !is_forced {
            return false;
        }
        let settings = resolve(alone);
        let mut errors = settings
            .diagnostics()
            .iter()
            .filter(|diagnostic| diagnostic.severity == Severity::Error);
        let obstacle = if field == "pvcMount" {
            "KFP's cache key holds a task's claims".to_owned()
        } else if (self.passes_through)(field) {
            "it passes through to a TaskConfig input".to_owned()
        } else if errors.clone().any(|error| error.code == Code::BadReference) {
            "it needs a value that is known only at run time".to_owned()
        } else if let Some(error) = errors.next() {
            format!("the webhook would deny the pod: {}", error.message)
        } else {
            return true;
        };
        let index = index.map(|index| format!("[{index}]")).unwrap_or_default();
        self.warnings
            .push(format!("{field}{index} is not moved to the webhook, because {obstacle}"));
        false
    }
}

/// The settings as the webhook would see them, with stand-ins for the workflow's variables.
fn resolve(config: &Config) -> Settings {
    Settings::resolve(config.clone(), &annotation::values_before_the_run())
}

fn volume_name(alone: &Config) -> Option<String> {
    volume_names(alone).pop()
}

fn volume_names(config: &Config) -> Vec<String> {
    resolve(config).take_mounts().into_iter().map(|mount| mount.value.into_parts().0.name).collect()
}

fn mounts_a_volume_of(containers: &Config, volumes: &Config) -> bool {
    let (names, containers) = (volume_names(volumes), &containers.init_containers);
    containers
        .iter()
        .flat_map(|container| &container.volume_mounts)
        .any(|mount| names.contains(&mount.volume_name))
}
