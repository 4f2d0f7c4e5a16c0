//! `kfpod webhook` with large reviews and slow clients.
#![cfg(target_os = "linux")]

use std::fs;
use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::process::{Child, ChildStderr, Command, Stdio};
use std::sync::Arc;

use kfpod_document::codec;
use kfpod_policy::annotation;
use kube::client::ConfigExt;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::task::JoinSet;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;

const TOO_COSTLY: &str =
    "the pod with its config is too large for the webhook: it needs more than 64 MiB of memory";

struct Webhook {
    process: Child,
    address: SocketAddr,
    tls: TlsConnector,
    _log: BufReader<ChildStderr>,
    _files: TempDir,
}

impl Webhook {
    fn start() -> Arc<Self> {
        let files = TempDir::new().unwrap();
        let pair = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
        fs::write(files.path().join("tls.crt"), pair.cert.pem()).unwrap();
        fs::write(files.path().join("tls.key"), pair.signing_key.serialize_pem()).unwrap();
        let mut process = Command::new(env!("CARGO_BIN_EXE_kfpod"))
            .args(["webhook", "--listen=127.0.0.1:0", "--tls-cert=tls.crt", "--tls-key=tls.key"])
            .current_dir(&files)
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let (mut log, mut line) = (BufReader::new(process.stderr.take().unwrap()), String::new());
        log.read_line(&mut line).unwrap();
        let listening: Value = serde_json::from_str(&line).unwrap();
        let address = listening["address"].as_str().unwrap().parse().unwrap();
        let mut config = kube::Config::new(format!("https://{address}").parse().unwrap());
        config.root_cert = Some(vec![pair.cert.der().to_vec()]);
        let tls = Arc::new(config.rustls_client_config().unwrap()).into();
        Arc::new(Self { process, address, tls, _log: log, _files: files })
    }

    async fn send(&self, start: &str) -> TlsStream<TcpStream> {
        let plain = TcpStream::connect(self.address).await.unwrap();
        let mut stream = self.tls.connect("localhost".try_into().unwrap(), plain).await.unwrap();
        stream.write_all(start.as_bytes()).await.unwrap();
        stream.flush().await.unwrap();
        stream
    }

    /// The whole HTTP response.
    async fn post(&self, review: &str) -> String {
        rest(self.send(&(head(review.len(), "") + review)).await).await
    }

    async fn response(&self, review: &str) -> Value {
        let text = self.post(review).await;
        let answer: Value = serde_json::from_str(text.split_once("\r\n\r\n").unwrap().1).unwrap();
        assert_eq!(answer["response"]["uid"], "1");
        answer["response"].clone()
    }

    fn peak_mib(&self) -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.process.id())).unwrap();
        let mut words = status.split_whitespace().skip_while(|&word| word != "VmHWM:");
        words.nth(1).unwrap().parse::<u64>().unwrap() >> 10
    }
}

impl Drop for Webhook {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

fn head(length: usize, more: &str) -> String {
    format!(
        "POST /mutate HTTP/1.1\r\nHost: a\r\nConnection: close\r\n{more}Content-Length: {length}\r\n\r\n"
    )
}

/// What arrives until the server hangs up.
async fn rest(mut stream: TlsStream<TcpStream>) -> String {
    let mut text = Vec::new();
    _ = stream.read_to_end(&mut text).await;
    String::from_utf8(text).unwrap()
}

fn review(config: Value, change: impl FnOnce(&mut Value)) -> String {
    let config = codec::decode(config.to_string().as_bytes(), None).unwrap().message;
    let mut spec =
        json!({"initContainers": [{"name": "kfp-launcher"}], "containers": [{"name": "main"}]});
    change(&mut spec);
    let metadata = json!({"annotations": {annotation::KEY: annotation::encode(&config)}});
    let pod = json!({"kind": "Pod", "metadata": metadata, "spec": spec});
    json!({"request": {"uid": "1", "operation": "CREATE", "kind": {"kind": "Pod"}, "object": pod}})
        .to_string()
}

fn with_variables(count: usize) -> String {
    let env: Value = (0..count).map(|n| json!({"name": format!("V{n}"), "value": "1"})).collect();
    review(json!({"imagePullPolicy": "Always"}), |spec| spec["containers"][0]["env"] = env)
}

/// The pod and its config each have this many required terms. Each of the pod's lists `values`.
fn with_affinity(terms: usize, values: usize) -> String {
    let terms = |key: &str, count: usize| -> Value {
        let values = |term| (0..count).map(|n| format!("{term:031}-{n:031}")).collect::<Value>();
        let test = |term| json!({"key": key, "operator": "In", "values": values(term)});
        (0..terms).map(|term| json!({"matchExpressions": vec![test(term)]})).collect()
    };
    let own = json!({"nodeSelectorTerms": terms("zone", values)});
    review(json!({"nodeAffinity": terms("pool", 1)}), |spec| {
        spec["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"] = own;
    })
}

#[tokio::test]
async fn a_large_pod_is_patched_and_one_past_the_limit_is_denied() {
    let webhook = Webhook::start();
    for review in [with_variables(10_000), with_affinity(40, 1)] {
        assert_eq!(webhook.response(&review).await["patchType"], "JSONPatch");
    }
    for review in [with_variables(100_000), with_affinity(200, 1)] {
        let response = webhook.response(&review).await;
        assert_eq!(response["allowed"], false);
        assert_eq!(response["status"]["message"], TOO_COSTLY);
    }
}

#[tokio::test]
async fn a_patch_that_the_api_server_could_not_take_is_a_denial() {
    let response = Webhook::start().response(&with_affinity(10, 500)).await;
    let message = response["status"]["message"].as_str().unwrap();
    assert!(message.ends_with("its patch is larger than 3 MiB"), "{message}");
}

#[tokio::test]
async fn large_reviews_past_their_share_get_429_and_small_ones_go_on() {
    let webhook = Webhook::start();
    let mut slow = Vec::new();
    for _ in 0..2 {
        // The server asks for the body once it has reserved its room.
        let mut stream =
            webhook.send(&head((8 << 20) - (32 << 10), "Expect: 100-continue\r\n")).await;
        assert_eq!(stream.read_u8().await.unwrap(), b'H');
        slow.push(stream);
    }
    let refusal = webhook.post(&with_variables(10_000)).await;
    assert!(
        refusal.starts_with("HTTP/1.1 429") && refusal.contains("retry-after: 1\r\n"),
        "{refusal}"
    );
    assert_eq!(webhook.response(&with_variables(1)).await["patchType"], "JSONPatch");
}

#[tokio::test]
async fn a_request_that_stops_midway_is_given_up() {
    let webhook = Webhook::start();
    let in_head = webhook.send(&head(100, "")[..30]).await;
    let in_body = webhook.send(&(head(100, "") + "{")).await;
    assert!(rest(in_body).await.starts_with("HTTP/1.1 408"));
    assert_eq!(rest(in_head).await, "");
}

#[tokio::test]
async fn it_stays_below_256_mib_with_200_clients() {
    let webhook = Webhook::start();
    let long = review(json!({"imagePullPolicy": "Always"}), |spec| {
        spec["containers"][0]["args"] = vec!["x".repeat(100_000); 28].into();
    });
    let reviews = [with_variables(16_000), with_affinity(200, 1), long, with_variables(1000)];
    let mut clients = JoinSet::new();
    for review in reviews.map(Arc::<str>::from).into_iter().cycle().take(200) {
        let webhook = webhook.clone();
        clients.spawn(async move { webhook.post(&review).await.starts_with("HTTP/1.1 200") });
    }
    assert!(clients.join_all().await.contains(&true));
    assert!(webhook.peak_mib() < 256, "{} MiB", webhook.peak_mib());
}
