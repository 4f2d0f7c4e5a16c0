//! Prints, as JSON, what a call of each counterpart of a `kfp.kubernetes` function writes.
//!
//! `python/tests/test_sdk_parity.py` makes the same calls in Python. A case is named
//! `function` or `function/variant`.

use std::error::Error;
use std::io::{self, Write};
use std::time::Duration;

use kfpod_document::codec;
use kfpod_sdk::{
    AccessMode, Config, CreateClaim, Editor, Effect, EmptyDir, EphemeralVolume, InitContainer,
    Medium, NodeMatch, NodeTerm, Param, PullPolicy, Toleration, optional,
};
use serde_json::{Map, Value, json};

fn main() -> Result<(), Box<dyn Error>> {
    let mut configs = Map::new();
    let named = plain().into_iter().map(|(name, config)| (name.to_owned(), config));
    for (name, config) in named.chain(parameterised()) {
        configs.insert(name, codec::to_json(&config.build()?)?);
    }
    Ok(writeln!(io::stdout(), "{:#}", json!({"configs": configs, "claims": claims()?}))?)
}

fn affinity(zone: &str) -> Value {
    let term = json!({"matchExpressions": [{"key": "zone", "operator": "In", "values": [zone]}]});
    json!({"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}})
}

fn plain() -> Vec<(&'static str, Config)> {
    let new = Config::new;
    let volume = EphemeralVolume::new("scratch", "/scratch", [AccessMode::ReadWriteOnce], "5Gi");
    let sidecar = InitContainer::new("proxy", "envoy")
        .command(["run"])
        .args(["-v"])
        .env("A", "b")
        .mount("scratch", "/scratch")
        .sidecar()
        .request("cpu", "250m")
        .limit("memory", "1Gi");
    let term = NodeTerm::new().label("cores", NodeMatch::Gt(8)).node("big").weight(10);
    vec![
        ("add_ephemeral_volume", new().ephemeral_volume(volume.clone())),
        (
            "add_ephemeral_volume/full",
            new()
                .ephemeral_volume(volume.storage_class("ssd").label("a", "b").annotation("c", "d")),
        ),
        ("add_init_container", new().init_container(InitContainer::new("fetch", "busybox"))),
        ("add_init_container/full", new().init_container(sidecar)),
        ("add_node_affinity", new().node_affinity(term)),
        (
            "add_node_affinity_json/twice",
            new().node_affinity_json(affinity("a")).node_affinity_json(affinity("b")),
        ),
        ("add_node_selector", new().node_selector("disk", "ssd")),
        ("add_pod_annotation", new().annotation("a", "b")),
        ("add_pod_label", new().label("a", "b")),
        ("add_resource_claim", new().resource_claim("gpu")),
        (
            "add_resource_claim_json/list",
            new().resource_claim_json(
                json!([{"resourceClaimTemplateName": "a"}, {"resourceClaimTemplateName": "b"}]),
            ),
        ),
        (
            "add_toleration",
            new().toleration(Toleration::equal("a", "b").effect(Effect::NoExecute).seconds(0)),
        ),
        ("add_toleration/exists", new().toleration(Toleration::exists("a"))),
        (
            "add_toleration_json/list",
            new().toleration_json(json!([{"key": "a"}, {"key": "b", "value": "c"}])),
        ),
        (
            "add_toleration_json/seconds",
            new().toleration_json(
                json!({"key": "a", "effect": "NoExecute", "tolerationSeconds": 30}),
            ),
        ),
        ("empty_dir_mount", new().empty_dir(EmptyDir::new("a", "/a"))),
        (
            "empty_dir_mount/full",
            new().empty_dir(EmptyDir::new("a", "/a").medium(Medium::Memory).size_limit("1Gi")),
        ),
        ("mount_pvc/sub_path", new().claim_sub_path("name", "/a", "b")),
        ("set_image_pull_policy", new().image_pull_policy(PullPolicy::IfNotPresent)),
        ("set_security_context", new().run_as_user(1000).run_as_group(0).run_as_non_root(false)),
        ("set_timeout", new().timeout(Duration::from_secs(60))),
        ("use_config_map_as_env/optional", new().config_map_as_env(optional("name"), [("k", "V")])),
        ("use_config_map_as_volume/optional", new().config_map_as_volume(optional("name"), "/a")),
        ("use_field_path_as_env", new().field_path_as_env("NODE", "spec.nodeName")),
        ("use_secret_as_env/optional", new().secret_as_env(optional("name"), [("k", "V")])),
        ("use_secret_as_volume/optional", new().secret_as_volume(optional("name"), "/a")),
    ]
}

fn parameterised() -> Vec<(String, Config)> {
    type Call = fn(Config, Param) -> Config;
    let calls: [(&str, Value, Call); 10] = [
        ("add_node_affinity_json", affinity("a"), Config::node_affinity_json),
        ("add_node_selector_json", json!({"disk": "ssd"}), Config::node_selector_json),
        (
            "add_resource_claim_json",
            json!({"resourceClaimTemplateName": "gpu"}),
            Config::resource_claim_json,
        ),
        ("add_toleration_json", json!({"key": "a", "operator": "Exists"}), Config::toleration_json),
        ("mount_pvc", json!("name"), |config, name| config.claim(name, "/a")),
        ("set_image_pull_secrets", json!("name"), Config::image_pull_secret),
        ("use_config_map_as_env", json!("name"), |config, name| {
            config.config_map_as_env(name, [("k", "V")])
        }),
        ("use_config_map_as_volume", json!("name"), |config, name| {
            config.config_map_as_volume(name, "/a")
        }),
        ("use_secret_as_env", json!("name"), |config, name| {
            config.secret_as_env(name, [("k", "V")])
        }),
        ("use_secret_as_volume", json!("name"), |config, name| config.secret_as_volume(name, "/a")),
    ];
    let cases = calls.into_iter().flat_map(|(function, literal, call)| {
        [
            ("literal", literal.into()),
            ("input", Param::input("given")),
            ("output", Param::output("produce", "out")),
        ]
        .map(|(kind, value)| (format!("{function}/{kind}"), call(Config::new(), value)))
    });
    cases.collect()
}

/// A pipeline that makes two claims and deletes three.
fn claims() -> Result<String, Box<dyn Error>> {
    let mut editor = Editor::from_bytes(
        "root: {inputDefinitions: {parameters: {given: {parameterType: STRING}}}, dag: {tasks: {}}}",
    )?;
    let modes = [AccessMode::ReadWriteMany];
    let name =
        editor.create_claim("createpvc", CreateClaim::new(modes, "5Gi").name_suffix("-data"))?;
    let full = CreateClaim::new(modes, Param::input("given"))
        .name("copy")
        .storage_class("ssd")
        .volume_name(name.clone())
        .annotation("a", "b")
        .data_source(json!({"kind": "PersistentVolumeClaim", "name": "old"}));
    editor.create_claim("createpvc-2", full)?;
    editor.delete_claim("deletepvc", name, &["createpvc-2"])?;
    editor.delete_claim("deletepvc-2", "old", &[])?;
    editor.delete_claim("deletepvc-3", Param::input("given"), &[])?;
    Ok(String::from_utf8(editor.as_bytes().to_vec())?)
}
