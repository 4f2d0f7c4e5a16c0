//! Moves what a release would ignore or refuse into the annotation that the webhook applies.

use kfpod_check::Backend;
use kfpod_driver::{Code, Settings, Severity, annotation, validate};
use kfpod_pipeline::stock;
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
    backend: Backend,
    passes_through: &dyn Fn(&str) -> bool,
) -> Vec<String> {
    let mut mover =
        Mover { backend, passes_through, moved: Config::default(), warnings: Vec::new() };
    // KFP would merge a secret or config map with any other volume of its name. A secret keeps its name against a config map.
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

    if mover.moved != Config::default() {
        let metadata = config.pod_metadata.get_or_insert_default();
        metadata.annotations.insert(annotation::KEY.to_owned(), annotation::encode(&mover.moved));
        metadata.labels.insert(annotation::KEY.to_owned(), "true".to_owned());
    }
    mover.warnings
}

/// Undoes [`hand_over`]. The error says why the annotation cannot be read whole.
pub(super) fn take_back(config: &mut Config) -> Result<(), String> {
    let Some(metadata) = config
        .pod_metadata
        .as_mut()
        .filter(|metadata| metadata.annotations.contains_key(annotation::KEY))
    else {
        return Ok(());
    };
    let unreadable = |reason: &str| format!("the annotation {} {reason}", annotation::KEY);
    let (moved, has_unknown_fields) = annotation::decode(&metadata.annotations[annotation::KEY])
        .map_err(|reason| unreadable(&reason))?;
    if has_unknown_fields {
        return Err(unreadable("has fields of a newer KFP, which would be lost"));
    }
    metadata.annotations.remove(annotation::KEY);
    metadata.labels.remove(annotation::KEY);
    config.pod_metadata.take_if(|metadata| *metadata == Default::default());
    config.merge(moved.encode_to_vec().as_slice()).map_err(|error| unreadable(&error.to_string()))
}

struct Mover<'a> {
    backend: Backend,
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
        let is_lacking =
            self.backend.respell(&mut alone.clone()).iter().any(|gap| gap.is_inexpressible());
        let has_no_volume_name =
            volume_name(alone).is_some_and(|name| validate::dns_label(&name).is_err());
        if !is_lacking && !has_no_volume_name && !is_forced {
            return false;
        }
        let settings = resolve(alone);
        let mut errors =
            settings.diagnostics().iter().filter(|said| said.severity == Severity::Error);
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
    resolve(alone).mounts().first().map(|mount| mount.value.name.clone())
}

/// The names of the config's volumes, and of those that KFP and Argo add.
fn volume_names(config: &Config) -> Vec<String> {
    let stock = stock::VOLUMES.iter().map(|own| own.name.to_owned());
    resolve(config).mounts().iter().map(|mount| mount.value.name.clone()).chain(stock).collect()
}

fn mounts_a_volume_of(containers: &Config, volumes: &Config) -> bool {
    let volumes = resolve(volumes);
    let mut mounts =
        containers.init_containers.iter().flat_map(|container| &container.volume_mounts);
    mounts.any(|mount| volumes.mounts().iter().any(|moved| moved.value.name == mount.volume_name))
}
