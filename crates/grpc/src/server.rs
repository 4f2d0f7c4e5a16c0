//! The server: the service, health and reflection on one listener.

use std::io;
use std::net::TcpListener;
use std::num::NonZeroUsize;
use std::time::Duration;

use futures_util::StreamExt;
use kfpod_serving::{Connections, HTTP2_WINDOW_BYTES};
use tokio::sync::Notify;
use tonic::transport::server::TcpIncoming;
use tonic::transport::{Certificate, Identity, Server, ServerTlsConfig};
use tonic_health::ServingStatus;

use crate::generated_server::pod_service_server::{PodServiceServer, SERVICE_NAME};
use crate::transfer::Transfers;
use crate::workers::Service;

const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.binpb"));

/// How long a stop waits for open calls.
const GRACE: Duration = Duration::from_secs(10);

/// The least time that a client has to take a response, however short the deadline.
const MIN_PATIENCE: Duration = Duration::from_secs(1);

const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

/// The server's limits and its TLS.
#[derive(Clone)]
pub struct ServerOptions {
    /// The largest request. A larger one gets `OUT_OF_RANGE`.
    pub max_message_bytes: usize,
    /// How many small calls run at once. Unset is one for each core, and one more.
    pub workers: Option<NonZeroUsize>,
    /// How many large calls run beside them. Each can take several hundred MiB.
    pub large_workers: NonZeroUsize,
    /// How many small calls may wait for a worker, and how many large ones. Further ones get
    /// `RESOURCE_EXHAUSTED`.
    pub max_queued: usize,
    /// How long a call may take to arrive, wait and run. A client can ask for less. It then has as
    /// long again to take the response, or loses its connection.
    pub deadline: Duration,
    /// Unset serves plain text.
    pub tls: Option<Tls>,
}

impl Default for ServerOptions {
    fn default() -> Self {
        Self {
            max_message_bytes: 16 << 20,
            workers: None,
            large_workers: NonZeroUsize::MIN,
            max_queued: 256,
            deadline: Duration::from_secs(30),
            tls: None,
        }
    }
}

/// Certificates and a key, in PEM.
#[derive(Clone)]
pub struct Tls {
    identity: Identity,
    client_authorities: Option<Certificate>,
}

impl Tls {
    /// The server's certificate chain and its private key.
    pub fn new(certificate: &[u8], key: &[u8]) -> Self {
        Self { identity: Identity::from_pem(certificate, key), client_authorities: None }
    }

    /// Admits only clients with a certificate from one of these authorities.
    #[must_use]
    pub fn require_clients_of(self, authorities: &[u8]) -> Self {
        Self { client_authorities: Some(Certificate::from_pem(authorities)), ..self }
    }

    /// Takes two steps, since tonic's error does not say which part is at fault.
    fn secure(self, server: Server) -> io::Result<Server> {
        let config = ServerTlsConfig::new().identity(self.identity);
        let server = server
            .tls_config(config.clone())
            .map_err(|error| with_causes("the certificate or key cannot be used", &error))?;
        let Some(authorities) = self.client_authorities else { return Ok(server) };
        server
            .tls_config(config.client_ca_root(authorities))
            .map_err(|error| with_causes("the clients' authorities cannot be used", &error))
    }
}

/// Serves on tokio until `stop` ends, then lets open calls finish. It logs through `tracing`.
pub async fn serve(
    listener: TcpListener,
    options: ServerOptions,
    stop: impl Future<Output = ()>,
) -> io::Result<()> {
    let mut server = Server::builder()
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
    let router = server
        .add_service(Transfers::new(service, &options))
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
        served = router.serve_with_incoming_shutdown(incoming, on_stop) => served.map_err(|error| with_causes("the server failed", &error)),
        () = out_of_grace => Ok(()),
    }
}

/// tonic's errors say only "transport error" until their sources are read.
fn with_causes(what: &str, error: &dyn std::error::Error) -> io::Error {
    let causes = std::iter::successors(error.source(), |cause| cause.source());
    io::Error::other(causes.fold(what.to_owned(), |message, cause| format!("{message}: {cause}")))
}
