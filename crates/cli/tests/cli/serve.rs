//! `kfpod serve`.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::{Child, ChildStderr, Command, Stdio};

use kfpod_document::codec;
use kfpod_grpc::tonic::Code;
use kfpod_grpc::tonic::transport::Channel;
use kfpod_grpc::{PodServiceClient, v1};
use serde_json::{Value, json};

use crate::support::Sandbox;

const CONFIG: &[u8] = include_bytes!("../../../../examples/apply/config.binpb");
const POD: &str = include_str!("../../../../examples/apply/pod.yaml");
const TRAIN: &str = include_str!("../../../../examples/train/pipeline.yaml");
const FAULTY: &str = include_str!("../../../../examples/faulty/pipeline.yaml");

struct Server {
    process: Child,
    log: BufReader<ChildStderr>,
}

impl Server {
    async fn start(flags: &[&str]) -> (Self, PodServiceClient<Channel>) {
        let mut process = Command::new(env!("CARGO_BIN_EXE_kfpod"))
            .args(["serve", "--listen", "127.0.0.1:0"])
            .args(flags)
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut server = Self { log: BufReader::new(process.stderr.take().unwrap()), process };
        let mut line = String::new();
        server.log.read_line(&mut line).unwrap();
        let address = format!("http://{}", parse(&line)["address"].as_str().unwrap());
        (server, PodServiceClient::connect(address).await.unwrap())
    }

    /// The exit status after SIGTERM, and the log after its first line.
    #[cfg(unix)]
    async fn terminate(mut self) -> (Option<i32>, String) {
        let kill = format!("kill -TERM {}", self.process.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        // The client's connection must go on running, to answer the server's goodbye.
        let wait = move || {
            let log = std::io::read_to_string(&mut self.log).unwrap();
            (self.process.wait().unwrap().code(), log)
        };
        tokio::task::spawn_blocking(wait).await.unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

#[track_caller]
fn parse(json: &str) -> Value {
    serde_json::from_str(json).unwrap()
}

fn secret(name: &str) -> Option<v1::Values> {
    Some(v1::Values { inputs: [("secret".into(), name.into())].into(), ..Default::default() })
}

fn pipeline(yaml: &str) -> Option<v1::Pipeline> {
    Some(v1::Pipeline { source: Some(v1::pipeline::Source::File(yaml.into())) })
}

fn apply(pod: &str, name: &str) -> v1::ApplyRequest {
    let config = Some(codec::decode(CONFIG, None).unwrap().message);
    v1::ApplyRequest { config, pod: pod.into(), values: secret(name), ..Default::default() }
}

fn render(name: &str) -> v1::RenderRequest {
    v1::RenderRequest { pipeline: pipeline(TRAIN), values: secret(name), ..Default::default() }
}

#[tokio::test]
async fn apply_answers_like_the_command() {
    let (_server, mut client) = Server::start(&[]).await;
    let service = "apiVersion: v1\nkind: Service\nmetadata: {name: web}";
    for pod in [POD.to_owned(), format!("{POD}---\n{service}\n---\n{POD}")] {
        let sandbox = Sandbox::new().file("config.binpb", CONFIG);
        let printed = sandbox.pipe("apply config.binpb -o json -p secret=lake", &pod).json();
        let answer = client.apply(apply(&pod, "lake")).await.unwrap().into_inner();
        assert_eq!((answer.pod_json, answer.diagnostics), (printed.to_string(), vec![]));
    }
}

#[tokio::test]
async fn render_answers_like_the_command() {
    let (_server, mut client) = Server::start(&[]).await;
    let sandbox = Sandbox::new().file("train.yaml", TRAIN);
    let printed = sandbox.run("render train.yaml -o json -p secret=lake").json();
    let answer = client.render(render("lake")).await.unwrap().into_inner();
    assert_eq!((answer.list_json, answer.diagnostics), (printed.to_string(), vec![]));
}

#[tokio::test]
async fn check_answers_like_the_command() {
    let (_server, mut client) = Server::start(&[]).await;
    let outcome = Sandbox::new().file("faulty.yaml", FAULTY).run("check faulty.yaml --format json");
    let printed: Value = serde_json::from_slice(&outcome.stdout).unwrap();
    let request = v1::CheckRequest { pipeline: pipeline(FAULTY), ..Default::default() };
    let findings = client.check(request).await.unwrap().into_inner().findings;
    let [finding] = findings.as_slice() else { panic!("{findings:?}") };
    let (at, origin) = (finding.location.as_ref().unwrap(), finding.origin.as_ref().unwrap());
    let answered = json!({
        "rule": finding.rule,
        "severity": format!("{:?}", finding.severity()).to_lowercase(),
        "message": finding.message,
        "help": finding.help,
        "file": "faulty.yaml",
        "line": at.line,
        "column": at.column,
        "task": finding.task,
        "tasks": finding.tasks,
        "stage": finding.stage,
        "origin": {"file": "faulty.yaml", "line": origin.line, "column": origin.column},
        "backends": finding.backends,
        "fixable": finding.fixable,
        "taskLocation": null,
    });
    assert_eq!(printed["findings"], json!([answered]));
}

#[cfg(unix)]
#[tokio::test]
async fn logs_are_json_and_hold_no_value_even_when_an_error_quotes_it() {
    let (server, mut client) = Server::start(&[]).await;
    client.apply(apply(POD, "hunter2")).await.unwrap();
    assert!(client.apply(apply(POD, "hunter2!")).await.unwrap_err().message().contains("hunter2"));
    client.render(render("hunter2")).await.unwrap();
    assert!(client.render(render("hunter2!")).await.unwrap_err().message().contains("hunter2"));
    let values = secret("hunter2!");
    let request = v1::CheckRequest { pipeline: pipeline(TRAIN), values, ..Default::default() };
    assert!(format!("{:?}", client.check(request).await.unwrap()).contains("hunter2"));

    let (_, log) = server.terminate().await;
    assert!(!log.contains("hunter2"), "{log}");
    let calls = log.lines().map(parse).filter(|event| event["message"] == "call");
    assert_eq!(
        calls.map(|call| json!([call["method"], call["code"]])).collect::<Value>(),
        json!([
            ["Apply", "Ok"],
            ["Apply", "InvalidArgument"],
            ["Render", "Ok"],
            ["Render", "InvalidArgument"],
            ["Check", "Ok"]
        ])
    );
}

#[cfg(unix)]
#[tokio::test]
async fn sigterm_is_a_success_with_a_client_still_connected() {
    let (server, mut client) = Server::start(&[]).await;
    client.apply(apply(POD, "lake")).await.unwrap();
    let (status, log) = server.terminate().await;
    assert_eq!(status, Some(0));
    assert_eq!(parse(log.lines().last().unwrap())["message"], "stopping");
}

#[tokio::test]
async fn the_size_limit_is_a_flag() {
    let (_server, mut client) = Server::start(&["--max-message-bytes", "1000"]).await;
    assert_eq!(client.render(render("lake")).await.unwrap_err().code(), Code::OutOfRange);
}

#[test]
fn a_taken_port_is_named() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap();
    Sandbox::new()
        .run(&format!("serve --listen {address}"))
        .assert_refuses(2, &format!("cannot listen on {address}: "));
}

#[test]
fn bad_tls_files_are_refused() {
    let sandbox = Sandbox::new().file("tls.crt", "no certificate").file("tls.key", "no key");
    let serve = |flags: &str| sandbox.run(&format!("serve --listen 127.0.0.1:0 {flags}"));
    serve("--tls-cert tls.crt --tls-key tls.key")
        .assert_refuses(2, "the certificate or key cannot be used: ");
    serve("--tls-cert tls.crt --tls-key absent.key").assert_refuses(2, "absent.key");
    serve("--tls-cert tls.crt").assert_refuses(2, "--tls-key");
    serve("--tls-client-ca tls.crt").assert_refuses(2, "--tls-cert");
}
