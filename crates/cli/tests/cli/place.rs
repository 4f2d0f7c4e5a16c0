//! `kfpod place`, with nodes from a file.

use serde_json::json;

use crate::support::Sandbox;

const NODES: &str = include_str!("../../../../examples/nodes.yaml");

fn example() -> Sandbox {
    Sandbox::new()
        .file("pipeline.yaml", include_str!("../../../../examples/train/pipeline.yaml"))
        .file("nodes.yaml", NODES)
}

#[test]
fn the_example_fits_one_node() {
    let answer = example().pipe("place pipeline.yaml --nodes - --format json", NODES).json();
    assert_eq!(answer["tasks"][0]["fits"], json!(["a100-1"]));
    assert_eq!(answer["tasks"][0]["rejected"]["a100-2"], json!(["is cordoned"]));
}

#[test]
fn a_task_that_fits_nowhere_gives_a_table_and_exit_1() {
    let outcome = example().pipe("place pipeline.yaml --nodes -", NODES.replace("100\n", "10\n"));
    let table = String::from_utf8(outcome.stdout).unwrap();
    assert_eq!(outcome.status, 1);
    assert!(table.contains("In [a100, h100] matches no node; nodes have a10, h10"), "{table}");
}

#[test]
fn a_fault_in_the_nodes_has_a_position() {
    example()
        .file("nodes.yaml", NODES.replace("7910m", "8 cores"))
        .run("place pipeline.yaml --nodes nodes.yaml")
        .assert_refuses(2, "nodes.yaml:13:12: ");
}

#[test]
fn nodes_come_from_a_file_or_a_cluster_and_not_both() {
    example()
        .run("place pipeline.yaml --nodes nodes.yaml --context prod")
        .assert_refuses(2, "cannot be used with");
}

#[test]
fn a_broken_kubeconfig_is_not_quoted() {
    let outcome = example()
        .file("config", "users: [{name: me, user: {token: hunter2}")
        .run("place pipeline.yaml --kubeconfig config");
    outcome.assert_refuses(2, "cannot use the kubeconfig");
    assert!(!outcome.stderr.contains("hunter2"), "{}", outcome.stderr);
}

#[test]
fn json_is_printed_for_a_refusal_too() {
    let outcome = example()
        .pipe("place pipeline.yaml --nodes - --format json", NODES.replace("7910m", "8 cores"));
    let answer: serde_json::Value = serde_json::from_slice(&outcome.stdout).unwrap();
    assert_eq!((outcome.status, &answer["tasks"]), (2, &json!([])));
    assert_eq!(
        (&answer["errors"][0]["file"], &answer["errors"][0]["line"]),
        (&json!("<stdin>"), &json!(13))
    );
}

/// A pod that takes all of a node's GPUs, with an annotation of that many MiB.
fn busy_pod(key: &str, node: &str, mebibytes: usize) -> String {
    let note = "x".repeat(mebibytes << 20);
    let spec =
        json!({key: node, "containers": [{"resources": {"requests": {"nvidia.com/gpu": "99"}}}]});
    format!(
        r#"{{"kind": "Pod", "metadata": {{"annotations": {{"a": "{note}"}}}}, "spec": {spec}}}"#
    )
}

const WITH_PODS: &str = "place pipeline.yaml --nodes nodes.yaml --pods - --format json";

#[test]
fn pods_are_read_alike_at_any_size() {
    for mebibytes in [0, 17] {
        let (first, other) =
            (busy_pod("nodeName", "far", mebibytes), busy_pod("nodeName", "a100-1", 0));
        for pods in [
            format!("{first}\n{other}\n"),
            format!(r#"{{"items": [{first}, {other}], "kind": "List"}}"#),
        ] {
            assert_eq!(example().pipe(WITH_PODS, pods).json()["tasks"][0]["fitsNow"], json!([]));
        }
        let pods = format!(r#"{{"items": [{}]}}"#, busy_pod("node_name", "a100-1", mebibytes));
        let outcome = example().pipe(WITH_PODS, pods);
        assert!(
            outcome.status == 2 && outcome.stderr.contains("write spec.nodeName"),
            "{}",
            outcome.stderr
        );
    }
}

#[test]
fn pods_that_are_on_none_of_the_nodes_get_a_warning() {
    example()
        .pipe(WITH_PODS, busy_pod("nodeName", "far", 0))
        .assert_warns("such as far, so the nodes count as empty");
}

#[test]
fn a_pod_is_told_what_else_holds_it() {
    let pod = |name: &str, more: &str| {
        let container = "{name: a, ports: [{containerPort: 80, hostPort: 80}], resources: {requests: {cpu: 1}}}";
        format!(
            "{{kind: Pod, metadata: {{name: {name}}}, spec: {{containers: [{container}], {more}}}}}"
        )
    };
    let sandbox = Sandbox::new()
        .file(
            "nodes.yaml",
            "{kind: Node, metadata: {name: n1}, status: {allocatable: {cpu: 4, memory: 8Gi, pods: 9}}}",
        )
        .file("old.yaml", pod("old", "nodeName: n1"));
    for (more, flags, expected) in [
        ("", "--pods old.yaml", "its host port 80/TCP is taken"),
        ("", "", "not checked: whether its host ports are free"),
        ("schedulingGates: [{name: kueue}]", "", "until the gate kueue is removed"),
        (
            "topologySpreadConstraints: [{maxSkew: 1, topologyKey: rack, whenUnsatisfiable: DoNotSchedule}]",
            "",
            "lacks the label rack",
        ),
        (
            "volumes: [{name: v, persistentVolumeClaim: {claimName: lake}}]",
            "",
            "whether the claim lake exists",
        ),
        ("nodeName: n1", "", "it is already bound to n1"),
    ] {
        let text =
            sandbox.pipe(&format!("place - --nodes nodes.yaml {flags}"), pod("new", more)).stdout;
        assert!(String::from_utf8_lossy(&text).contains(expected), "{expected}");
    }
    let large =
        crate::support::looping("image: a, command: [a], resources: {resourceCpuRequest: '3'}", "");
    let text = sandbox.pipe("place - --nodes nodes.yaml", large).text();
    assert!(text.contains("the nodes have room for 1 of these 2 at one time"), "{text}");
}
