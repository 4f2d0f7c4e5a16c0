//! `kfpod webhook` behind the real API server.

use std::fs;

use k8s_openapi::api::core::v1::Pod;
use kube::config::Kubeconfig;
use kube::{Api, Config};
use rcgen::KeyPair;
use serde_json::{Value, json};
use tokio::runtime::Runtime;
use tokio::task::JoinSet;

use crate::registered::*;
use crate::support::{Namespace, eventually, kubeconfig, kubectl};

#[track_caller]
fn assert_spread(pod: &Value, workflow: &str) {
    let term = json!({"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"workflows.argoproj.io/workflow": workflow}}});
    let affinity =
        json!({"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}});
    assert_eq!(pod["spec"]["affinity"], affinity);
    assert_eq!(pod["spec"]["containers"][0]["imagePullPolicy"], "IfNotPresent");
    assert_eq!(pod["spec"]["containers"][1]["imagePullPolicy"], "Always");
}

#[test]
fn a_task_pod_is_stored_with_its_settings_only_where_it_is_selected() {
    let webhook = Webhook::start("webhook-stored", &["--default-run-as-user=1000"]);
    let mut pod = task_pod("train", "run", SPREAD);
    webhook.namespace.create(&pod);
    let stored = webhook.namespace.json("get pod train -o json");
    assert_spread(&stored, "run");
    assert_eq!(stored["spec"]["containers"][1]["securityContext"]["runAsUser"], 1000);

    let not_opted_in = create(&Namespace::new("webhook-outside"), &pod).unwrap();
    assert_eq!(not_opted_in["spec"]["affinity"], Value::Null);
    pod["metadata"]["name"] = json!("unlabelled");
    pod["metadata"]["labels"] = json!({});
    assert_eq!(create(&webhook.namespace, &pod).unwrap()["spec"], not_opted_in["spec"]);
}

#[test]
fn a_pod_with_the_api_servers_defaults_is_not_changed_again() {
    let allow = "--allow=secretAsVolume,configMapAsVolume,fieldPathAsEnv,enabledSharedMemory,genericEphemeralVolume,initContainers,tolerations,podResourceClaims,podAffinity,imagePullPolicy";
    let webhook = Webhook::start("webhook-again", &[allow]);
    let config = format!(
        "{SPREAD}
secretAsVolume: [{{secretName: db.creds, mountPath: /creds}}]
configMapAsVolume: [{{configMapName: settings, mountPath: /settings}}]
fieldPathAsEnv: [{{name: NODE, fieldPath: spec.nodeName}}]
enabledSharedMemory: {{volumeName: shm, size: 1024Mi}}
genericEphemeralVolume: [{{volumeName: work, mountPath: /work, accessModes: [ReadWriteOnce], size: 1.5Gi, defaultStorageClass: true}}]
tolerations: [{{key: spot, operator: Exists}}]
podResourceClaims: [{{resourceClaimTemplateName: gpu}}]
initContainers: [{{name: fetch, image: f, resources: {{limits: {{cpu: '0.5'}}}}, volumeMounts: [{{volumeName: db.creds, mountPath: /c}}]}}]"
    );
    let mut pod = task_pod("once", "run", &config);
    pod["spec"] = create(&webhook.namespace, &pod).unwrap()["spec"].take();
    assert_spread(&pod, "run");
    // The modes, the canonical quantities and the API version are the API server's.
    let spec = &pod["spec"];
    let mounted = |container: &Value, path: &str| {
        let mounts = container["volumeMounts"].as_array().unwrap();
        let mount = mounts.iter().find(|mount| mount["mountPath"] == path).expect(path);
        let volumes = spec["volumes"].as_array().unwrap();
        volumes.iter().find(|volume| volume["name"] == mount["name"]).expect(path)
    };
    let (main, fetch) = (&spec["containers"][1], &spec["initContainers"][2]);
    let secret = json!({"secretName": "db.creds", "defaultMode": 0o644});
    assert_eq!(mounted(main, "/creds")["secret"], secret);
    assert_eq!(mounted(fetch, "/c")["secret"], secret);
    assert_eq!(
        mounted(main, "/settings")["configMap"],
        json!({"name": "settings", "defaultMode": 0o644})
    );
    assert_eq!(
        mounted(main, "/dev/shm")["emptyDir"],
        json!({"medium": "Memory", "sizeLimit": "1Gi"})
    );
    assert_eq!(
        mounted(main, "/work")["ephemeral"]["volumeClaimTemplate"]["spec"],
        json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1536Mi"}}, "volumeMode": "Filesystem"})
    );
    assert_eq!(spec["volumes"].as_array().unwrap().len(), 6);
    assert_eq!(
        main["env"][1],
        json!({"name": "NODE", "valueFrom": {"fieldRef": {"apiVersion": "v1", "fieldPath": "spec.nodeName"}}})
    );
    assert_eq!(fetch["resources"]["limits"], json!({"cpu": "500m"}));
    assert!(
        spec["tolerations"]
            .as_array()
            .unwrap()
            .contains(&json!({"key": "spot", "operator": "Exists"}))
    );
    assert_eq!(spec["resourceClaims"][0]["resourceClaimTemplateName"], "gpu");

    pod["metadata"]["name"] = json!("twice");
    assert_eq!(create(&webhook.namespace, &pod).unwrap()["spec"], pod["spec"]);
    assert_eq!(webhook.count("reviews", "unchanged"), 1);
}

#[test]
fn a_bad_config_is_denied_with_the_drivers_message() {
    let webhook = Webhook::start("webhook-denied", &[]);
    for (config, message) in [
        ("imagePullPolicy: hunter2", "kfpod/config is refused: imagePullPolicy: \"hunter2\""),
        ("initContainers: [{name: a, image: a}]", "uses initContainers"),
    ] {
        let refusal = create(&webhook.namespace, &task_pod("bad", "run", config)).unwrap_err();
        assert!(refusal.contains(message), "{refusal}");
    }
    assert_eq!(webhook.count("reviews", "denied"), 2);
    let log = fs::read_to_string(webhook.folder.path().join("log")).unwrap();
    assert!(log.contains("denied") && !log.contains("hunter2"), "{log}");
}

#[test]
fn an_outage_stops_only_the_labelled_pods() {
    let mut webhook = Webhook::start("webhook-outage", &[]);
    webhook.stop();
    let mut pod = task_pod("train", "run", SPREAD);
    let refusal = create(&webhook.namespace, &pod).unwrap_err();
    assert!(refusal.contains("failed calling webhook"), "{refusal}");
    pod["metadata"]["labels"] = json!({});
    assert_eq!(create(&webhook.namespace, &pod).unwrap()["metadata"]["name"], "train");
}

#[test]
fn the_scheduler_spreads_the_pods_of_one_workflow() {
    let webhook = Webhook::start("webhook-spread", &[]);
    let namespace = &webhook.namespace;
    let nodes = ["a", "b"].map(|letter| format!("{}-{letter}", namespace.name));
    for name in &nodes {
        namespace.create(json!({
            "apiVersion": "v1",
            "kind": "Node",
            "metadata": {"name": name, "labels": {"test": "webhook", "kubernetes.io/hostname": name}},
            // Keeps other tests' pods off.
            "spec": {"taints": [{"key": "test", "value": "webhook", "effect": "NoSchedule"}]},
            "status": {"capacity": {"cpu": "4", "memory": "8Gi", "pods": "10"}},
        }));
    }
    let schedule = |name: &str, workflow: &str| {
        let mut pod = task_pod(name, workflow, SPREAD);
        pod["spec"]["schedulerName"] = json!("default-scheduler");
        pod["spec"]["nodeSelector"] = json!({"test": "webhook"});
        pod["spec"]["tolerations"] = json!([{"key": "test", "value": "webhook"}]);
        namespace.create(pod);
    };
    let field = |name: &str, pointer: &str| {
        let pod = namespace.json(&format!("get pod {name} -o json"));
        pod.pointer(pointer)?.as_str().map(str::to_owned)
    };
    let mut bound = ["first", "second"].map(|name| {
        schedule(name, "run-1");
        eventually("a node", || field(name, "/spec/nodeName"))
    });
    bound.sort();
    assert_eq!(bound, nodes);

    // The scheduler spreads pods of its own accord, but only the affinity leaves one without a node.
    schedule("third", "run-1");
    let reason = eventually("a verdict", || field("third", "/status/conditions/0/message"));
    assert!(reason.contains("2 node(s) didn't match pod anti-affinity rules"), "{reason}");
    schedule("other", "run-2");
    assert!(nodes.contains(&eventually("a node", || field("other", "/spec/nodeName"))));
    namespace.run("delete nodes --selector test=webhook");
}

/// Each pod is sent once. The senders outnumber the webhook's workers, so reviews queue. They are few
/// enough that on a busy machine the queue does not outlast the registration's timeout.
#[test]
fn a_thousand_pods_from_concurrent_senders_each_get_their_own_settings() {
    const PODS: usize = 1000;
    const SENDERS: usize = 32;
    let webhook = Webhook::start("webhook-burst", &[]);
    let before = webhook.count("reviews", "patched");
    Runtime::new().unwrap().block_on(async {
        let file = Kubeconfig::read_from(kubeconfig()).unwrap();
        let mut config = Config::from_custom_kubeconfig(file, &Default::default()).await.unwrap();
        config.default_retry = false;
        let pods = Api::<Pod>::namespaced(config.try_into().unwrap(), &webhook.namespace.name);
        let sender = |first: usize| {
            let pods = pods.clone();
            async move {
                for name in (first..PODS).step_by(SENDERS).map(|index| format!("run-{index}")) {
                    let pod: Pod = serde_json::from_value(task_pod(&name, &name, SPREAD)).unwrap();
                    let stored = pods.create(&Default::default(), &pod).await.expect(&name);
                    assert_spread(&json!(stored), &name);
                }
            }
        };
        (0..SENDERS).map(sender).collect::<JoinSet<_>>().join_all().await;
    });
    assert_eq!(webhook.count("reviews", "patched") - before, PODS);
}

#[test]
fn a_new_certificate_is_served_and_a_broken_one_is_not() {
    let mut webhook = Webhook::start("webhook-reload", &[]);
    // Half of a renewal: a key that is not the certificate's.
    let stray = KeyPair::generate().unwrap().serialize_pem();
    fs::write(webhook.folder.path().join("tls.key"), stray).unwrap();
    eventually("a failed reload", || {
        (webhook.count("certificate_reloads", "failed") > 0).then_some(())
    });
    assert_eq!(webhook.get("healthz").unwrap(), "ok\n");

    webhook.certificate = new_certificate(&webhook.folder);
    assert_eq!(eventually("the new certificate", || webhook.get("healthz")), "ok\n");
    assert_eq!(webhook.count("certificate_reloads", "loaded"), 1);
    webhook.register();
    assert_spread(&create(&webhook.namespace, &task_pod("train", "run", SPREAD)).unwrap(), "run");
    assert!(webhook.get("metrics").unwrap().contains("kfpod_webhook_review_seconds_bucket{"));
}

#[test]
fn the_shipped_manifests_are_admitted_and_their_pod_is_restricted() {
    // A dry run needs the namespace, and no registration of the same name.
    let _turn = take_turn();
    kubectl("delete --ignore-not-found mutatingwebhookconfiguration kfpod-webhook", "").unwrap();
    kubectl("apply -f -", &shipped_one("deploy/base", "Namespace").to_string()).unwrap();
    let dry_run = |object: &Value| {
        kubectl("create --dry-run=server --warnings-as-errors -o name -f -", &object.to_string())
    };
    let is_built_in = |object: &&Value| {
        object["apiVersion"] != "cert-manager.io/v1" && object["kind"] != "Namespace"
    };
    let admitted: Vec<_> = shipped("deploy/base")
        .iter()
        .filter(is_built_in)
        .map(|object| dry_run(object).unwrap())
        .collect();
    assert_eq!(admitted.len(), 4, "{admitted:?}");

    let spec = &shipped_one("deploy/base", "Deployment")["spec"]["template"]["spec"];
    let metadata = json!({"name": "replica", "namespace": "kfpod-system"});
    let mut pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec});
    assert_eq!(dry_run(&pod).unwrap(), "pod/replica\n");
    pod["spec"]["securityContext"] = json!({});
    assert!(dry_run(&pod).unwrap_err().contains("violates PodSecurity \"restricted"));
}
