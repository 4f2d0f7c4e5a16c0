//! A `kfpod webhook` that the real API server calls, registered as the shipped manifests register it.

use std::fs::{self, File};
use std::process::{Child, Command};
use std::sync::{Mutex, MutexGuard, PoisonError};

use k8s_openapi::ByteString;
use kfpod_document::codec;
use kfpod_types::KubernetesExecutorConfig;
use kfpod_types::prost::Message;
use kube::{Client, Config};
use rcgen::{CertifiedKey, KeyPair};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::runtime::Runtime;

use crate::support::{Namespace, eventually, kubectl};

pub(crate) const SPREAD: &str = "
imagePullPolicy: Always
podAffinity:
- anti: true
  topologyKey: kubernetes.io/hostname
  matchPodLabels: {workflows.argoproj.io/workflow: '{{workflow.name}}'}
";

pub(crate) fn shipped(folder: &str) -> Vec<Value> {
    let mut kustomize = Command::new("kubectl");
    let output = kustomize
        .args(["kustomize", &format!("{}/../../{folder}", env!("CARGO_MANIFEST_DIR"))])
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    // An empty patch turns YAML into a stream of JSON objects.
    let yaml = String::from_utf8(output.stdout).unwrap();
    let objects = kubectl("patch --local --type merge -p {} -o json -f -", &yaml).unwrap();
    serde_json::Deserializer::from_str(&objects).into_iter().map(Result::unwrap).collect()
}

pub(crate) fn shipped_one(folder: &str, kind: &str) -> Value {
    shipped(folder).into_iter().find(|object| object["kind"] == kind).unwrap()
}

/// A running webhook, and a namespace that has opted in.
pub(crate) struct Webhook {
    process: Child,
    pub(crate) folder: TempDir,
    url: String,
    manifests: &'static str,
    pub(crate) certificate: CertifiedKey<KeyPair>,
    pub(crate) namespace: Namespace,
    _turn: MutexGuard<'static, ()>,
}

/// The cluster has one registration, which the tests take turns to point at their own webhook.
pub(crate) fn take_turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn new_certificate(folder: &TempDir) -> CertifiedKey<KeyPair> {
    let pair = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    fs::write(folder.path().join("tls.crt"), pair.cert.pem()).unwrap();
    fs::write(folder.path().join("tls.key"), pair.signing_key.serialize_pem()).unwrap();
    pair
}

impl Webhook {
    /// With `--policy=site.yaml` among the flags, it starts with no rules and the overlay's registration.
    pub(crate) fn start(test: &str, flags: &[&str]) -> Self {
        let manifests =
            if flags.contains(&"--policy=site.yaml") { "deploy/policy" } else { "deploy/base" };
        let (_turn, namespace, folder) =
            (take_turn(), Namespace::new(test), TempDir::new().unwrap());
        namespace.run(&format!("label namespace {} kfpod/webhook=enabled", namespace.name));
        let (certificate, log) = (new_certificate(&folder), folder.path().join("log"));
        fs::write(folder.path().join("site.yaml"), "rules: []").unwrap();
        let process = Command::new(env!("CARGO_BIN_EXE_kfpod"))
            .args(["webhook", "--listen=127.0.0.1:0", "--tls-cert=tls.crt", "--tls-key=tls.key"])
            .args(flags)
            .current_dir(&folder)
            .stderr(File::create(&log).unwrap())
            .spawn()
            .unwrap();
        let mut webhook =
            Self { process, folder, url: String::new(), manifests, certificate, namespace, _turn };
        let first: Value = eventually("the first log line", || {
            let text = fs::read_to_string(&log).unwrap();
            Some(serde_json::from_str(text.split_once('\n')?.0).expect(&text))
        });
        webhook.url = format!("https://{}", first["address"].as_str().unwrap());
        webhook.register();
        webhook
    }

    pub(crate) fn register(&self) {
        let mut registration = shipped_one(self.manifests, "MutatingWebhookConfiguration");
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
    pub(crate) fn get(&self, path: &str) -> Option<String> {
        let mut config = Config::new(self.url.parse().unwrap());
        config.root_cert = Some(vec![self.certificate.cert.der().to_vec()]);
        let request = kube::core::Request::new("").get(path, &Default::default()).unwrap();
        let get = async { Client::try_from(config).unwrap().request_text(request).await };
        Runtime::new().unwrap().block_on(get).ok()
    }

    pub(crate) fn count(&self, metric: &str, outcome: &str) -> usize {
        let name = format!("kfpod_webhook_{metric}_total{{outcome=\"{outcome}\"}} ");
        let metrics = self.get("metrics").unwrap();
        metrics.lines().find_map(|line| line.strip_prefix(&name)).map_or(0, |n| n.parse().unwrap())
    }

    pub(crate) fn stop(&mut self) {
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
pub(crate) fn task_pod(name: &str, workflow: &str, config: &str) -> Value {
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

pub(crate) fn create(namespace: &Namespace, pod: &Value) -> Result<Value, String> {
    let stored = namespace.kubectl("create --validate=false -o json -f -", &pod.to_string())?;
    Ok(serde_json::from_str(&stored).unwrap())
}
