//! `kfpod needs`, and a run as the input.

use serde_json::json;

use crate::support::{Sandbox, looping};

const CONFIG: &str = "secretAsEnv: [{secretNameParameter: {componentInputParameter: secret}, keyToEnv: [{secretKey: b, envVar: B}, {secretKey: a, envVar: A}]}],
    configMapAsVolume: [{configMapName: conf, mountPath: /c, optional: true}], pvcMount: [{componentInputParameter: tag, mountPath: /d}],
    genericEphemeralVolume: [{volumeName: e, mountPath: /e, accessModes: [ReadWriteOnce], size: 1Gi, storageClassName: fast}]";
const CONTAINER: &str = r#"image: "{{$.inputs.parameters['tag']}}", command: [run], resources: {resourceCpuRequest: 250m, resourceCpuLimit: '9', resourceMemoryLimit: 1536Mi}"#;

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
        [&json!("v1"), &json!(["v1"]), &json!([])]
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
    assert_eq!(images(run.to_string(), ""), json!(["v7"]));
    assert_eq!(images(run.to_string(), "-p tag=v8"), json!(["v8"]));
    assert_eq!(
        images(
            json!({"pipeline_version_id": "2", "pipeline_spec": specs}).to_string(),
            "-p tag=v9"
        ),
        json!(["v9"])
    );
    let reference = json!({"run_id": "1", "pipeline_version_reference": {"pipeline_id": "p1", "pipeline_version_id": "v2"}});
    Sandbox::new()
        .pipe("check -", reference.to_string())
        .assert_refuses(2, "/apis/v2beta1/pipelines/p1/versions/v2");
}

#[test]
fn branches_on_two_outputs_exclude_each_other_whatever_their_inputs_are_called() {
    let peak = |conditions: [&str; 2]| {
        let output = |task| json!({"taskOutputParameter": {"producerTask": task, "outputParameterKey": "out"}});
        let branch = |condition: &str, [a, b]: [&str; 2]| {
            let value = |name| format!("inputs.parameter_values['{name}']");
            json!({
                "componentRef": {"name": "big"},
                "inputs": {"parameters": {a: output("a"), b: output("b")}},
                "triggerPolicy": {"condition": condition.replace('A', &value(a)).replace('B', &value(b))},
            })
        };
        let small = json!({"componentRef": {"name": "small"}});
        let mut pipeline = json!({
            "schemaVersion": "2.1.0",
            "pipelineInfo": {"name": "branches"},
            "root": {"dag": {"tasks": {"a": small, "b": small, "c": branch(conditions[0], ["p", "q"]), "d": branch(conditions[1], ["r", "s"])}}},
            "components": {
                "small": {"executorLabel": "small", "outputDefinitions": {"parameters": {"out": {"parameterType": "NUMBER_INTEGER"}}}},
                "big": {"executorLabel": "big"},
            },
            "deploymentSpec": {"executors": {
                "small": {"container": {"image": "a", "command": ["a"]}},
                "big": {"container": {"image": "a", "command": ["a"], "resources": {"resourceCpuRequest": "4"}}},
            }},
        });
        for (name, task) in pipeline["root"]["dag"]["tasks"].as_object_mut().unwrap() {
            task["taskInfo"] = json!({"name": name});
        }
        Sandbox::new().pipe("needs - --format json", pipeline.to_string()).json()["peak"]["cpu"]
            .take()
    };
    assert_eq!(peak(["A > B", "!(A > B)"]), "4");
    assert_eq!(peak(["A == 1", "A == 2"]), "4");
    assert_eq!(peak(["A >= B", "A <= B"]), "8");
    assert_eq!(peak(["int(A) > 5", "int(B) > int(A)"]), "8");
}

#[test]
fn a_release_decides_the_peak_and_adds_no_images() {
    let container = "image: a, command: [run], resources: {cpuRequest: 1, accelerator: {resourceType: a.io/gpu, resourceCount: '1'}}";
    let pipeline = looping(container, "")
        .replace("parameterIterator:", "iteratorPolicy: {parallelismLimit: 1}, parameterIterator:");
    let sandbox = Sandbox::new().file("p.yaml", pipeline);
    let on = |release| {
        sandbox.run(&format!("needs p.yaml -p tag=a --format json --backend {release}")).json()
    };
    let (new, old) = (on("2.17.0"), on("2.2.0"));
    assert_eq!(new["images"], json!(["a"]));
    assert_eq!([&new["peak"]["cpu"], &new["peak"]["a.io/gpu"]], ["1", "1"]);
    assert_eq!(old["peak"]["cpu"], "2");
    assert_eq!(old["peak"].get("a.io/gpu"), None);
    assert_eq!(
        old["unknown"],
        json!([
            "KFP 2.2.0 drops the request of for-loop-1/train for a.io/gpu, so it is not in the peak"
        ])
    );
}
