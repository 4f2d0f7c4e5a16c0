//! A server on loopback, and requests made of the examples.

use std::io;
use std::net::{SocketAddr, TcpListener};
use std::num::NonZeroUsize;
use std::sync::mpsc;

use kfpod_document::codec;
use kfpod_grpc::{PodServiceClient, ServerOptions, serve, v1};
use prost::{Message, Name};
use serde_json::Value;
use tokio::runtime::{Builder, Runtime};
use tokio::sync::oneshot;
use tokio::task::{JoinHandle, JoinSet};
use tonic::transport::{Channel, Endpoint};
use tonic::{Code, Response, Status};

pub(crate) const TRAIN: &str = include_str!("../../../../examples/train/pipeline.yaml");
pub(crate) const FAULTY: &str = include_str!("../../../../examples/faulty/pipeline.yaml");
pub(crate) const POD: &str = "containers: [{name: main}]";

pub(crate) type OpenCalls = JoinSet<Result<Response<v1::RenderResponse>, Status>>;

/// It has a runtime of its own, with one thread for connections and one for work.
pub(crate) struct Server {
    pub(crate) address: SocketAddr,
    pub(crate) served: JoinHandle<io::Result<()>>,
    stop: Option<oneshot::Sender<()>>,
    runtime: Option<Runtime>,
}

impl Server {
    pub(crate) fn start() -> Self {
        Self::with(|_| {})
    }

    pub(crate) fn with(change: impl FnOnce(&mut ServerOptions)) -> Self {
        let mut options = ServerOptions::default();
        change(&mut options);
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let runtime = Builder::new_multi_thread()
            .worker_threads(1)
            .max_blocking_threads(1)
            .enable_all()
            .build()
            .unwrap();
        let (stop, stopped) = oneshot::channel();
        let served = runtime.spawn(serve(listener, options, async { _ = stopped.await }));
        Self { address, served, stop: Some(stop), runtime: Some(runtime) }
    }

    /// A server with one call at its only worker and one in its full queue. Neither can end until
    /// the sender is dropped.
    pub(crate) async fn saturated() -> (Self, OpenCalls, mpsc::Sender<()>) {
        let server = Self::with(|options| {
            options.workers = Some(NonZeroUsize::MIN);
            options.max_queued = 1;
        });
        let hold = server.hold_work().await;
        let mut calls = JoinSet::new();
        for _ in 0..3 {
            let mut client = server.client().await;
            calls.spawn(async move { client.render(small_call()).await });
        }
        // The refusal of one shows that the other two are in.
        let refusal = calls.join_next().await.unwrap().unwrap().unwrap_err();
        assert_eq!(refusal.code(), Code::ResourceExhausted);
        (server, calls, hold)
    }

    /// Occupies the thread for work until the sender is dropped, so that no test depends on speed.
    pub(crate) async fn hold_work(&self) -> mpsc::Sender<()> {
        let (hold, released) = mpsc::channel();
        let (holding, held) = oneshot::channel();
        self.runtime.as_ref().unwrap().spawn_blocking(move || {
            holding.send(()).unwrap();
            _ = released.recv();
        });
        held.await.unwrap();
        hold
    }

    pub(crate) async fn channel(&self) -> Channel {
        Endpoint::from_shared(format!("http://{}", self.address)).unwrap().connect().await.unwrap()
    }

    pub(crate) async fn client(&self) -> PodServiceClient<Channel> {
        PodServiceClient::new(self.channel().await)
    }

    pub(crate) fn stop(&mut self) {
        self.stop = None;
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.runtime.take().unwrap().shutdown_background();
    }
}

pub(crate) async fn assert_both_succeed(calls: OpenCalls) {
    let codes = calls
        .join_all()
        .await
        .into_iter()
        .map(|call| call.map_or_else(|status| status.code(), |_| Code::Ok));
    assert_eq!(codes.collect::<Vec<_>>(), [Code::Ok; 2]);
}

pub(crate) fn message<M: Message + Name + Default>(yaml: &str) -> M {
    codec::decode(yaml.as_bytes(), None).unwrap().message
}

pub(crate) fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

pub(crate) fn apply(config: &str) -> v1::ApplyRequest {
    v1::ApplyRequest { config: Some(message(config)), pod: POD.into(), ..Default::default() }
}

pub(crate) fn valid_apply() -> v1::ApplyRequest {
    apply("imagePullPolicy: Always")
}

/// A call that needs one of the workers for small calls.
pub(crate) fn small_call() -> v1::RenderRequest {
    render(file(TRAIN))
}

pub(crate) fn render(source: v1::pipeline::Source) -> v1::RenderRequest {
    v1::RenderRequest {
        pipeline: Some(v1::Pipeline { source: Some(source) }),
        ..Default::default()
    }
}

pub(crate) fn check(source: v1::pipeline::Source) -> v1::CheckRequest {
    v1::CheckRequest { pipeline: Some(v1::Pipeline { source: Some(source) }), ..Default::default() }
}

pub(crate) fn file(yaml: &str) -> v1::pipeline::Source {
    v1::pipeline::Source::File(yaml.into())
}

pub(crate) fn specs(yaml: &str) -> v1::pipeline::Source {
    v1::pipeline::Source::Specs(documents(yaml))
}

pub(crate) fn documents(yaml: &str) -> v1::Specs {
    let (pipeline, platform) = yaml.split_once("\n---\n").unwrap();
    v1::Specs { pipeline_spec: Some(message(pipeline)), platform_spec: Some(message(platform)) }
}

pub(crate) fn input(name: &str, value: impl Into<prost_types::Value>) -> Option<v1::Values> {
    Some(v1::Values { inputs: [(name.into(), value.into())].into(), ..Default::default() })
}

/// One task, which reads a secret and asks for a processor.
pub(crate) const STEP: &str = "
schemaVersion: 2.1.0
pipelineInfo: {name: step}
root: {dag: {tasks: {train: {taskInfo: {name: train}, componentRef: {name: comp-train}}}}}
components: {comp-train: {executorLabel: exec-train}}
deploymentSpec:
  executors:
    exec-train: {container: {image: 'trainer:1', command: [train], resources: {resourceCpuRequest: '2'}}}
---
platforms:
  kubernetes:
    deploymentSpec:
      executors:
        exec-train:
          secretAsEnv:
            - secretNameParameter: {runtimeValue: {constant: lake}}
              keyToEnv: [{secretKey: token, envVar: TOKEN}]
";

pub(crate) fn pipeline(source: v1::pipeline::Source) -> Option<v1::Pipeline> {
    Some(v1::Pipeline { source: Some(source) })
}

pub(crate) fn on(release: &str) -> Option<v1::Site> {
    Some(v1::Site { backends: vec![release.into()], ..Default::default() })
}
