//! `kfpod webhook` behind the real API server, registered as `deploy/` registers it.

use std::fs::{self, File};
use std::process::{Child, Command};
use std::sync::{Mutex, MutexGuard, PoisonError};

use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::Pod;
use kfpod_types::prost::Message;
use kfpod_types::{KubernetesExecutorConfig, codec};
use kube::config::Kubeconfig;
use kube::{Api, Client, Config};
use rcgen::{CertifiedKey, KeyPair};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::runtime::Runtime;
use tokio::task::JoinSet;

use crate::support::{Namespace, eventually, kubeconfig, kubectl};

const SPREAD: &str = "
imagePullPolicy: Always
podAffinity:
- anti: true
  topologyKey: kubernetes.io/hostname
  matchPodLabels: {workflows.argoproj.io/workflow: '{{workflow.name}}'}
";

fn shipped() -> Vec<Value> {
    let mut kustomize = Command::new("kubectl");
    let output = kustomize
        .args(["kustomize", concat!(env!("CARGO_MANIFEST_DIR"), "/../../deploy")])
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    // An empty patch turns YAML into a stream of JSON objects.
    let yaml = String::from_utf8(output.stdout).unwrap();
    let objects = kubectl("patch --local --type merge -p {} -o json -f -", &yaml).unwrap();
    serde_json::Deserializer::from_str(&objects).into_iter().map(Result::unwrap).collect()
}

fn shipped_one(kind: &str) -> Value {
    shipped().into_iter().find(|object| object["kind"] == kind).unwrap()
}

/// A running webhook, and a namespace that has opted in.
struct Webhook {
    process: Child,
    folder: TempDir,
    url: String,
    certificate: CertifiedKey<KeyPair>,
    namespace: Namespace,
    _turn: MutexGuard<'static, ()>,
}

/// The cluster has one registration, which the tests take turns to point at their own webhook.
fn take_turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

fn new_certificate(folder: &TempDir) -> CertifiedKey<KeyPair> {
    let pair = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    fs::write(folder.path().join("tls.crt"), pair.cert.pem()).unwrap();
    fs::write(folder.path().join("tls.key"), pair.signing_key.serialize_pem()).unwrap();
    pair
}

impl Webhook {
    fn start(test: &str, flags: &[&str]) -> Self {
        let (_turn, namespace, folder) =
            (take_turn(), Namespace::new(test), TempDir::new().unwrap());
        namespace.run(&format!("label namespace {} kfpod/webhook=enabled", namespace.name));
        let (certificate, log) = (new_certificate(&folder), folder.path().join("log"));
        let process = Command::new(env!("CARGO_BIN_EXE_kfpod"))
            .args(["webhook", "--listen=127.0.0.1:0", "--tls-cert=tls.crt", "--tls-key=tls.key"])
            .args(flags)
            .current_dir(&folder)
            .stderr(File::create(&log).unwrap())
            .spawn()
            .unwrap();
        let mut webhook =
            Self { process, folder, url: String::new(), certificate, namespace, _turn };
        let first: Value = eventually("the first log line", || {
            let text = fs::read_to_string(&log).unwrap();
            Some(serde_json::from_str(text.split_once('\n')?.0).expect(&text))
        });
        webhook.url = format!("https://{}", first["address"].as_str().unwrap());
        webhook.register();
        webhook
    }

    fn register(&self) {
        let mut registration = shipped_one("MutatingWebhookConfiguration");
        registration["webhooks"][0]["clientConfig"] = json!({
            "url": format!("{}/mutate", self.url),
            "caBundle": ByteString(self.certificate.cert.pem().into()),
        });
        kubectl("delete --ignore-not-found -f -", &registration.to_string()).unwrap();
        self.namespace.create(registration);
        let probe = task_pod("probe", "run", SPREAD).to_string();
        eventually("the API server to call the webhook", || {
            let pod =
                self.namespace.kubectl("create --dry-run=server -o json -f -", &probe).ok()?;
            pod.contains("podAntiAffinity").then_some(())
        });
    }

    /// Over a new connection that trusts only the current certificate.
    fn get(&self, path: &str) -> Option<String> {
        let mut config = Config::new(self.url.parse().unwrap());
        config.root_cert = Some(vec![self.certificate.cert.der().to_vec()]);
        let request = kube::core::Request::new("").get(path, &Default::default()).unwrap();
        let get = async { Client::try_from(config).unwrap().request_text(request).await };
        Runtime::new().unwrap().block_on(get).ok()
    }

    fn count(&self, metric: &str, outcome: &str) -> usize {
        let name = format!("kfpod_webhook_{metric}_total{{outcome=\"{outcome}\"}} ");
        let metrics = self.get("metrics").unwrap();
        metrics.lines().find_map(|line| line.strip_prefix(&name)).map_or(0, |n| n.parse().unwrap())
    }

    fn stop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

impl Drop for Webhook {
    fn drop(&mut self) {
        self.stop();
    }
}

/// A task's pod as Argo creates it for stock KFP. No scheduler takes it.
fn task_pod(name: &str, workflow: &str, config: &str) -> Value {
    let config: KubernetesExecutorConfig = codec::decode(config.as_bytes(), None).unwrap().message;
    let config = ByteString(config.encode_to_vec());
    let hardened = json!({"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}, "seccompProfile": {"type": "RuntimeDefault"}});
    let launcher = json!([{"name": "kfp-launcher", "mountPath": "/kfp-launcher"}]);
    let own_name =
        json!({"name": "KFP_POD_NAME", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}});
    json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {
            "name": name,
            "labels": {"kfpod/config": "true", "pipelines.kubeflow.org/v2_component": "true", "workflows.argoproj.io/workflow": workflow},
            "annotations": {"kfpod/config": config},
            "ownerReferences": [{"apiVersion": "argoproj.io/v1alpha1", "kind": "Workflow", "name": workflow, "uid": workflow}],
        },
        "spec": {
            "schedulerName": "none",
            "restartPolicy": "Never",
            "initContainers": [
                {"name": "init", "image": "argoexec:1", "securityContext": hardened},
                {"name": "kfp-launcher", "image": "launcher:1", "securityContext": hardened, "volumeMounts": launcher},
            ],
            "containers": [
                {"name": "wait", "image": "argoexec:1"},
                {"name": "main", "image": "trainer:1", "securityContext": hardened, "volumeMounts": launcher, "env": [own_name]},
            ],
            "volumes": [{"name": "var-run-argo", "emptyDir": {}}, {"name": "kfp-launcher", "emptyDir": {}}],
        },
    })
}

fn create(namespace: &Namespace, pod: &Value) -> Result<Value, String> {
    let stored = namespace.kubectl("create --validate=false -o json -f -", &pod.to_string())?;
    Ok(serde_json::from_str(&stored).unwrap())
}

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
    kubectl("apply -f -", &shipped_one("Namespace").to_string()).unwrap();
    let dry_run = |object: &Value| {
        kubectl("create --dry-run=server --warnings-as-errors -o name -f -", &object.to_string())
    };
    let is_built_in = |object: &&Value| {
        object["apiVersion"] != "cert-manager.io/v1" && object["kind"] != "Namespace"
    };
    let admitted: Vec<_> =
        shipped().iter().filter(is_built_in).map(|object| dry_run(object).unwrap()).collect();
    assert_eq!(admitted.len(), 4, "{admitted:?}");

    let spec = &shipped_one("Deployment")["spec"]["template"]["spec"];
    let metadata = json!({"name": "replica", "namespace": "kfpod-system"});
    let mut pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec});
    assert_eq!(dry_run(&pod).unwrap(), "pod/replica\n");
    pod["spec"]["securityContext"] = json!({});
    assert!(dry_run(&pod).unwrap_err().contains("violates PodSecurity \"restricted"));
}
