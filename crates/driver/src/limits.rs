//! Bounds on one config, far above real use, so that no input takes long.

use kfpod_types::KubernetesExecutorConfig;
use serde_json::Value;

/// How many items all of a config's lists may hold. Merging compares each item with the others.
pub const MAX_ITEMS: usize = 1_000;

/// One input can be used by many settings, so what parameters and placeholders bring in has a bound
/// of its own. A JSON value counts as its text plus [`BYTES_OF_A_VALUE`].
pub(crate) const MAX_VALUE_BYTES: usize = 4 << 20;
const BYTES_OF_A_VALUE: usize = 100;

/// One string can hold any number of faulty placeholders. Past this many, only a new kind is reported.
pub(crate) const MAX_REPEATS: usize = 20;

/// The items of the config's lists, with each variable as one.
pub(crate) fn items(config: &KubernetesExecutorConfig) -> usize {
    let secrets = config.secret_as_env.iter().map(|secret| secret.key_to_env.len().max(1));
    let config_maps =
        config.config_map_as_env.iter().map(|config_map| config_map.key_to_env.len().max(1));
    let containers = config
        .init_containers
        .iter()
        .map(|container| 1 + container.env.len() + container.volume_mounts.len());
    let node_tests = config
        .node_affinity
        .iter()
        .map(|term| (term.match_expressions.len() + term.match_fields.len()).max(1));
    let plain = [
        config.secret_as_volume.len(),
        config.pvc_mount.len(),
        config.image_pull_secret.len(),
        config.config_map_as_volume.len(),
        config.field_path_as_env.len(),
        config.tolerations.len(),
        config.generic_ephemeral_volume.len(),
        config.pod_affinity.len(),
        config.empty_dir_mounts.len(),
        config.pod_resource_claims.len(),
    ];
    secrets.chain(config_maps).chain(containers).chain(node_tests).chain(plain).sum()
}

/// What a value counts as towards [`MAX_VALUE_BYTES`].
pub(crate) fn bytes(value: &Value) -> usize {
    BYTES_OF_A_VALUE
        + match value {
            Value::String(text) => text.len(),
            Value::Array(items) => items.iter().map(bytes).sum(),
            Value::Object(map) => map.iter().map(|(key, value)| key.len() + bytes(value)).sum(),
            _ => 0,
        }
}
