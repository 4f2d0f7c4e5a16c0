//! `kfpod place` with a Pod, and with the pods that are on the nodes.

use serde_json::{Value, json};

use crate::support::Sandbox;

const NODE: &str = "{kind: Node, metadata: {name: gpu-1}, spec: {taints: [{key: nvidia.com/gpu, effect: NoSchedule}]},
    status: {allocatable: {cpu: 8, nvidia.com/gpu: 4, pods: 9}, nodeInfo: {kubeletVersion: v1.33.1-eks-5d4a308}}}";

fn pod(name: &str, gpus: u32, node: &str, status: Value) -> Value {
    let containers = json!([{"name": "main", "resources": {"limits": {"nvidia.com/gpu": gpus}}}]);
    json!({"kind": "Pod", "metadata": {"name": name}, "spec": {"nodeName": node, "containers": containers}, "status": status})
}

fn place(gpus: u32, others: &[Value], flags: &str) -> (i32, String) {
    let sandbox = Sandbox::new()
        .file("nodes.yaml", NODE)
        .file("pods.json", json!({"items": others}).to_string());
    let outcome = sandbox.pipe(
        &format!("place - --nodes nodes.yaml --pods pods.json {flags}"),
        pod("train", gpus, "", json!({})).to_string(),
    );
    (outcome.status, String::from_utf8(outcome.stdout).unwrap() + &outcome.stderr)
}

#[test]
fn it_tells_a_wait_from_never() {
    let others = [
        pod("bound", 1, "gpu-1", json!({"phase": "Running"})),
        pod("nominated", 1, "", json!({"phase": "Pending", "nominatedNodeName": "gpu-1"})),
        pod("ended", 4, "gpu-1", json!({"phase": "Succeeded"})),
        pod("train", 3, "", json!({"nominatedNodeName": "gpu-1"})),
    ];
    let (status, text) = place(3, &others, "");
    assert!(status == 0 && text.starts_with("train: fits 1 of 1 nodes, but must wait\n     1  fits, but must wait: 2 of 4 nvidia.com/gpu are free  gpu-1\n"), "{text}");
    let answer = |gpus| {
        serde_json::from_str::<Value>(&place(gpus, &others, "--format json").1).unwrap()["tasks"][0]
            .take()
    };
    assert_eq!(
        [2, 3, 5].map(answer).map(|task| json!([task["fits"], task["fitsNow"]])),
        [json!([["gpu-1"], ["gpu-1"]]), json!([["gpu-1"], []]), json!([[], []])]
    );
}

#[test]
fn eks_tolerates_the_taint_of_a_gpu_unless_the_flag_says_otherwise() {
    let (status, text) = place(1, &[], "");
    assert!(status == 0 && text.contains("as on GKE and EKS"), "{text}");
    assert_eq!(place(1, &[], "--extended-resource-toleration=false").0, 1);
}

#[test]
fn a_long_list_is_streamed_and_gives_the_same() {
    let mut large = pod("large", 2, "gpu-1", json!({}));
    large["metadata"]["annotations"]["padding"] = "x".repeat(17 << 20).into();
    assert!(place(3, &[large], "").1.contains("2 of 4 nvidia.com/gpu are free"));
}

#[test]
fn a_pod_that_would_be_misread_is_refused() {
    let mut misspelt = pod("a", 1, "gpu-1", json!({}));
    misspelt["spec"]["nodename"] =
        misspelt["spec"].as_object_mut().unwrap().remove("nodeName").unwrap();
    let mut amount = pod("a", 1, "gpu-1", json!({}));
    amount["spec"]["containers"][0]["resources"]["limits"]["memory"] = "5GB".into();
    for (other, message) in [
        (misspelt, "write spec.nodeName"),
        (amount, "\"5GB\" is not a quantity"),
        (json!({"kind": "Node"}), "expected a Pod"),
    ] {
        let (status, text) = place(1, &[other], "");
        assert!(status == 2 && text.contains(message), "{text}");
    }
}
