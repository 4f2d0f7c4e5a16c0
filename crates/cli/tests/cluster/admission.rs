//! The API server admits every pod that the driver returns.

use kfpod_driver::{Options, Parameters, Settings};
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::json;

use crate::generate;
use crate::support::Namespace;

fn assert_admitted(
    test: &str,
    configs: impl Strategy<Value = kfpod_types::KubernetesExecutorConfig>,
    count: usize,
) {
    let mut runner = TestRunner::new(Config { rng_seed: RngSeed::Fixed(7), ..Config::default() });
    let mut pods = Vec::new();
    for index in 0..count {
        let config = configs.new_tree(&mut runner).unwrap().current();
        let mut pod = json!({
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {"name": format!("pod-{index}")},
            "spec": {"containers": [{"name": "main", "image": "busybox"}]},
        });
        let settings = Settings::resolve(config, &Parameters::default());
        if settings.apply_json(&mut pod, &Options::default()).is_ok() {
            pods.push(pod);
        }
    }
    let (returned, refused) = (pods.len(), count - pods.len());
    assert!(returned >= 100 && refused >= 100, "{returned} returned and {refused} refused");

    let list = json!({"apiVersion": "v1", "kind": "List", "items": pods}).to_string();
    let admitted = Namespace::new(test).kubectl("create --dry-run=server -o name -f -", &list);
    assert_eq!(admitted.unwrap_or_else(|refusals| panic!("{refusals}")).lines().count(), returned);
}

#[test]
fn pods_from_valid_values_are_admitted() {
    assert_admitted("valid", generate::valid(), 600);
}

#[test]
fn pods_from_awkward_values_are_admitted() {
    assert_admitted("awkward", generate::configs(5), 2000);
}

#[test]
fn the_dry_run_does_refuse_a_bad_pod() {
    let pod = "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: A}]}}";
    let outcome =
        Namespace::new("bad-pod").kubectl("create --dry-run=server -f -", &format!("---\n{pod}"));
    assert!(outcome.unwrap_err().contains("is invalid"));
}
