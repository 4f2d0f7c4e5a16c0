//! The server: the service, health and reflection on one listener.

use std::io;
use std::net::TcpListener;
use std::time::Duration;

use futures_util::StreamExt;
use kfpod_serving::{Connections, HTTP2_WINDOW_BYTES};
use tokio::sync::Notify;
use tonic::service::Routes;
use tonic::transport::Server;
use tonic::transport::server::TcpIncoming;
use tonic_health::ServingStatus;

use crate::generated_server::pod_service_server::{PodServiceServer, SERVICE_NAME};
use crate::only_grpc::OnlyGrpc;
use crate::options::{ServerOptions, with_causes};
use crate::transfer::Transfers;
use crate::workers::Service;

const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.binpb"));

/// How long a stop waits for open calls.
const GRACE: Duration = Duration::from_secs(10);

/// The least time that a client has to take a response, however short the deadline.
const MIN_PATIENCE: Duration = Duration::from_secs(1);

const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

/// Serves on tokio until `stop` ends, then lets open calls finish. It logs through `tracing`.
pub async fn serve(
    listener: TcpListener,
    options: ServerOptions,
    stop: impl Future<Output = ()>,
) -> io::Result<()> {
    let mut server = Server::builder()
        // Only to tell such a client that it needs gRPC.
        .accept_http1(true)
        .max_concurrent_streams(256)
        .initial_connection_window_size(HTTP2_WINDOW_BYTES);
    if let Some(tls) = options.tls.clone() {
        server = tls.secure(server)?;
    }
    let (mut health, health_service) = tonic_health::server::health_reporter();
    health.set_service_status(SERVICE_NAME, ServingStatus::Serving).await;
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(DESCRIPTORS)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
            // A client such as grpcurl needs `BadRequest` to show an error's details.
            .register_encoded_file_descriptor_set(tonic_types::pb::FILE_DESCRIPTOR_SET)
    };
    let service = PodServiceServer::new(Service::new(&options)?)
        .max_decoding_message_size(options.max_message_bytes);
    let routes = Routes::new(Transfers::new(service, &options))
        .add_service(health_service)
        .add_service(reflection().build_v1().map_err(io::Error::other)?)
        .add_service(reflection().build_v1alpha().map_err(io::Error::other)?);

    listener.set_nonblocking(true)?;
    tracing::info!(address = %listener.local_addr()?, tls = options.tls.is_some(), "listening");
    let connections = Connections::new(options.deadline.max(MIN_PATIENCE));
    let incoming = TcpIncoming::from(tokio::net::TcpListener::from_std(listener)?)
        .with_nodelay(Some(true))
        .filter_map(|accepted| async {
            if accepted.is_err() {
                // Without a free descriptor, each further try would fail at once.
                tokio::time::sleep(ACCEPT_PAUSE).await;
            }
            connections.admit(accepted.ok()?).ok().map(io::Result::Ok)
        });
    let stopping = Notify::new();
    let on_stop = async {
        stop.await;
        tracing::info!("stopping");
        for service in ["", SERVICE_NAME] {
            health.set_service_status(service, ServingStatus::NotServing).await;
            // This ends its watches, which would otherwise hold up the stop for the whole grace.
            health.clear_service_status(service).await;
        }
        stopping.notify_one();
    };
    let out_of_grace = async {
        stopping.notified().await;
        tokio::time::sleep(GRACE).await;
    };
    tokio::select! {
        served = server.serve_with_incoming_shutdown(OnlyGrpc(routes.prepare()), incoming, on_stop) => served.map_err(|error| with_causes("the server failed", &error)),
        () = out_of_grace => Ok(()),
    }
}
