//! `kfpod needs`, and a run as the input.

use serde_json::json;

use crate::support::{Sandbox, looping};

const CONFIG: &str = "secretAsEnv: [{secretNameParameter: {componentInputParameter: secret}, keyToEnv: [{secretKey: b, envVar: B}, {secretKey: a, envVar: A}]}],
    configMapAsVolume: [{configMapName: conf, mountPath: /c, optional: true}], pvcMount: [{componentInputParameter: tag, mountPath: /d}],
    genericEphemeralVolume: [{volumeName: e, mountPath: /e, accessModes: [ReadWriteOnce], size: 1Gi, storageClassName: fast}]";
const CONTAINER: &str = r#"image: "train:{{$.inputs.parameters['tag']}}", command: [run], resources: {resourceCpuRequest: 250m, resourceCpuLimit: '9', resourceMemoryLimit: 1536Mi}"#;

#[test]
fn it_lists_objects_images_and_peaks_and_guesses_nothing() {
    let sandbox = Sandbox::new()
        .file("p.yaml", looping(CONTAINER, CONFIG))
        .file("site.yaml", "rules: [{name: a, extras: {runtimeClassName: kata}}]");
    let tasks = ["for-loop-1[0]/train", "for-loop-1[1]/train"];
    let object = |kind, name, keys: &[&str], optional| json!({"kind": kind, "name": name, "keys": keys, "optional": optional, "tasks": tasks});
    let expected = json!({
        "objects": [
            object("Secret", "lake", &["a", "b"], false),
            object("ConfigMap", "conf", &[], true),
            object("StorageClass", "fast", &[], false),
            object("RuntimeClass", "kata", &[], false),
        ],
        "images": [],
        "peak": {"cpu": "500m", "memory": "3Gi"},
        "unknown": ["a claim of for-loop-1/train is named by a value of the run", "an image of for-loop-1/train is a value of the run"],
    });
    assert_eq!(sandbox.run("needs p.yaml --policy site.yaml --format json").json(), expected);
    let given = sandbox.run("needs p.yaml -p tag=v1 --format json").json();
    assert_eq!(
        [&given["objects"][2]["name"], &given["images"], &given["unknown"]],
        [&json!("v1"), &json!(["train:v1"]), &json!([])]
    );
    sandbox.run("needs p.yaml -p secret=No").assert_refuses(1, "\"No\" is not a valid object name");
}

#[test]
fn a_run_brings_its_parameters_and_one_that_only_refers_says_what_to_fetch() {
    let documents = kfpod_document::Text::decode(looping(CONTAINER, CONFIG).as_bytes())
        .unwrap()
        .documents()
        .unwrap();
    let specs =
        json!({"pipeline_spec": documents[0].to_json(), "platform_spec": documents[1].to_json()});
    let run = json!({"run_id": "1", "state": "FAILED", "pipeline_spec": specs, "runtime_config": {"parameters": {"tag": "v7"}}});
    let images = |input: String, flags: &str| {
        Sandbox::new().pipe(&format!("needs - --format json {flags}"), input).json()["images"]
            .take()
    };
    assert_eq!(images(run.to_string(), ""), json!(["train:v7"]));
    assert_eq!(images(run.to_string(), "-p tag=v8"), json!(["train:v8"]));
    assert_eq!(
        images(
            json!({"pipeline_version_id": "2", "pipeline_spec": specs}).to_string(),
            "-p tag=v9"
        ),
        json!(["train:v9"])
    );
    let reference = json!({"run_id": "1", "pipeline_version_reference": {"pipeline_id": "p1", "pipeline_version_id": "v2"}});
    Sandbox::new()
        .pipe("check -", reference.to_string())
        .assert_refuses(2, "fetch /apis/v2beta1/pipelines/p1/versions/v2");
}
