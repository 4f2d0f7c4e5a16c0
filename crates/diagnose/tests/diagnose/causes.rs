//! Each cause, from the Workflow alone and from pods and events.

use serde_json::json;

use crate::support::{FAILED, Run, waiting};

const TRAIN: &str = "root.train.executor";

#[test]
fn a_nodes_message_gives_the_cause_when_its_pod_is_gone() {
    for (phase, message, kind, words) in [
        (
            "Pending",
            r#"pods "p" is forbidden: exceeded quota: gpus, requested: x=2"#,
            "quota",
            "the quota gpus",
        ),
        (
            "Error",
            r#"pods "p" is forbidden: failed quota: cpus: must specify limits.cpu"#,
            "quota",
            "the quota cpus needs",
        ),
        (
            "Error",
            r#"admission webhook "gate.example" denied the request: no"#,
            "refused",
            "gate.example",
        ),
        (
            "Error",
            r#"Pod "p" is invalid: spec.volumes[0].name: Invalid value"#,
            "refused",
            "spec.volumes[0].name",
        ),
        (
            "Pending",
            "CreateContainerConfigError: container has runAsNonRoot and image will run as root",
            "refused",
            "runAsNonRoot",
        ),
        (
            "Pending",
            r#"CreateContainerConfigError: configmap "knobs" not found"#,
            "missing-object",
            "config map knobs",
        ),
        (
            "Pending",
            "CreateContainerConfigError: couldn't find key user in Secret ml/db",
            "missing-object",
            "ml/db has no key user",
        ),
        (
            "Pending",
            r#"Unschedulable: 0/1 nodes are available: persistentvolumeclaim "data" not found."#,
            "missing-object",
            "claim data",
        ),
        (
            "Pending",
            "Unschedulable: pod has unbound immediate PersistentVolumeClaims.",
            "unbound-claim",
            "its claims: data",
        ),
        (
            "Pending",
            "Unschedulable: 0/2 nodes are available: 2 Insufficient cpu. preemption: no",
            "unschedulable",
            "2 Insufficient cpu |",
        ),
        (
            "Pending",
            r#"ImagePullBackOff: Back-off pulling image "trainer:7""#,
            "image",
            "image trainer:7 cannot be pulled",
        ),
        (
            "Failed",
            "Pod was active on the node longer than the specified deadline",
            "deadline",
            "90 seconds",
        ),
        (
            "Failed",
            r#"Usage of EmptyDir volume "tmp" exceeds the limit "1Gi". "#,
            "evicted",
            "EmptyDir volume \"tmp\"",
        ),
        (
            "Failed",
            "Pod was terminated in response to imminent node shutdown.",
            "evicted",
            "node shutdown",
        ),
        ("Error", "pod deleted", "evicted", "pod deleted"),
        (
            "Failed",
            "OOMKilled (exit code 137)",
            "out-of-memory",
            "main ran out of memory at its limit of 2Gi",
        ),
        ("Failed", "main: Error (exit code 137)", "component-error", "exit code 137"),
        ("Failed", "Error (exit code 3)", "component-error", "exit code 3"),
        ("Error", "wait: Error (exit code 64): no bucket", "unknown", "no bucket"),
        ("Error", "Pod failed before main container starts", "unknown", "before main"),
    ] {
        Run::new("Running").node(TRAIN, phase, message).assert(kind, words);
    }
}

#[test]
fn an_event_counts_only_while_the_pod_waits_for_its_reason() {
    let run = |status| {
        let run = Run::new("Running").node(TRAIN, "Pending", "PodInitializing").pod(status);
        run.event(
            "FailedMount",
            r#"MountVolume.SetUp failed for volume "v" : secret "db" not found"#,
        )
    };
    run(waiting("PodInitializing", "")).assert("missing-object", "the secret db");
    run(waiting("ErrImagePull", "denied")).assert("image", "denied");
    let mut mounted = waiting("PodInitializing", "");
    mounted["conditions"] = json!([{"type": "PodReadyToStartContainers", "status": "True"}]);
    assert_eq!(run(mounted).outline(), [""; 0]);

    let scheduled =
        json!({"phase": "Pending", "conditions": [{"type": "PodScheduled", "status": "True"}]});
    let run = Run::new("Running").node(TRAIN, "Pending", "Unschedulable: full").pod(scheduled);
    assert_eq!(run.event("FailedScheduling", "full").outline(), [""; 0]);
}

#[test]
fn what_stopped_a_pod_beats_its_exit_code() {
    let ended = |name, reason| json!([{"name": name, "state": {"terminated": {"reason": reason, "exitCode": 137}}}]);
    let condition = json!({"type": "DisruptionTarget", "status": "True", "message": "preempting for another pod"});
    let preempted = json!({"phase": "Failed", "conditions": [condition], "containerStatuses": ended("main", "Error")});
    Run::new("Failed").node(TRAIN, "Failed", FAILED).pod(preempted).assert("evicted", "preempting");

    let in_init =
        json!({"phase": "Failed", "initContainerStatuses": ended("kfp-launcher", "OOMKilled")});
    let cause = Run::new("Failed")
        .node(TRAIN, "Error", "Pod failed before main container starts")
        .pod(in_init)
        .cause();
    assert!(
        cause.message.contains("kfp-launcher") && !cause.message.contains("2Gi"),
        "{}",
        cause.message
    );
}

#[test]
fn an_unbound_claim_is_named_with_its_class_and_its_event() {
    let message = "Unschedulable: pod has unbound immediate PersistentVolumeClaims.";
    let mut run =
        Run::new("Running").node(TRAIN, "Pending", message).pod(json!({"phase": "Pending"}));
    run.others.extend([
        json!({"kind": "PersistentVolumeClaim", "metadata": {"name": "data"}, "spec": {"storageClassName": "nvme"}, "status": {"phase": "Pending"}}),
        json!({"kind": "Event", "involvedObject": {"kind": "PersistentVolumeClaim", "name": "data"}, "reason": "ProvisioningFailed", "message": "no such class"}),
    ]);
    run.assert(
        "unbound-claim",
        "data, with the storage class nvme, gets no volume | ProvisioningFailed: no such class",
    );
}
