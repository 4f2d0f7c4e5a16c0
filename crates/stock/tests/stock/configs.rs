//! How a config is rewritten for a release.

use kfpod_document::codec;
use kfpod_stock::{Loss, Release};
use kfpod_types::KubernetesExecutorConfig;

fn config(yaml: &str) -> KubernetesExecutorConfig {
    codec::decode(yaml.as_bytes(), None).unwrap().message
}

/// The rewritten config, and what it can no longer say.
fn downgrade(release: &str, yaml: &str) -> (KubernetesExecutorConfig, Vec<String>) {
    let mut config = config(yaml);
    let fields = release.parse::<Release>().unwrap().downgrade(&mut config);
    let lost = fields.iter().filter(|field| field.loss == Loss::Setting);
    (config, lost.map(ToString::to_string).collect())
}

#[test]
fn a_parameter_moves_into_the_deprecated_field() {
    for (new, old) in [
        (
            "secretAsVolume: [{secretNameParameter: {runtimeValue: {constant: a}}, optional: false}]",
            "secretAsVolume: [{secretName: a}]",
        ),
        (
            "pvcMount: [{pvcNameParameter: {componentInputParameter: x}}]",
            "pvcMount: [{componentInputParameter: x}]",
        ),
        (
            "nodeSelector: {nodeSelectorJson: {runtimeValue: {constant: {a: b}}}}",
            "nodeSelector: {labels: {a: b}}",
        ),
    ] {
        assert_eq!(downgrade("2.0.0", new), (config(old), vec![]));
        assert_eq!(downgrade("2.18", new), (config(new), vec![]));
    }
}

#[test]
fn what_a_release_cannot_say_is_named() {
    assert_eq!(
        downgrade("2.4.0", "secretAsVolume: [{secretNameParameter: {componentInputParameter: x}}]")
            .1,
        ["secretAsVolume[0].secretNameParameter needs KFP 2.5.0 or later"]
    );
    assert_eq!(
        downgrade("2.18", "podAffinity: [{topologyKey: zone}]"),
        (Default::default(), vec!["no KFP release applies podAffinity".to_owned()])
    );
}
