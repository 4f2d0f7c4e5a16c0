//! The HTTPS server.

use std::future::{Ready, ready};
use std::io;
use std::net::TcpListener;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::Body;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::middleware::AddExtension;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Router};
use axum_server::accept::Accept;
use kfpod_serving::{Connection, Connections, HTTP2_WINDOW_BYTES, Memory, Outbox};
use tokio::net::TcpStream;
use tower::Layer;

use crate::certificate::Certificate;
use crate::metrics::Metrics;
use crate::refusal::Refusal;
use crate::reviewers::{Answer, Reviewers};
use crate::site::Current;
use crate::{WebhookOptions, upload};

/// Room for the small reviews and answers that are in flight, and for the large ones.
const SMALL_SHARE_BYTES: usize = 16 << 20;
const LARGE_SHARE_BYTES: usize = 16 << 20;
/// How long a client has for each of its first request's head, a body, and taking an answer.
const PATIENCE: Duration = Duration::from_secs(10);
/// Longer than the 90 seconds for which the API server keeps an idle connection. It does not repeat a
/// review that it sends just as the webhook hangs up.
const IDLE: Duration = Duration::from_secs(120);
const HTTP1_BUFFER_BYTES: usize = 32 << 10;
const GRACE: Duration = Duration::from_secs(10);

struct Webhook {
    options: Current,
    memory: Memory,
    reviewers: Reviewers,
    metrics: Metrics,
}

/// Serves `POST /mutate`, `GET /healthz` and `GET /metrics` over TLS, on tokio, until `stop` ends.
///
/// The certificate and its key are PEM files, and are read again when they change.
pub async fn serve(
    listener: TcpListener,
    certificate: &Path,
    key: &Path,
    options: WebhookOptions,
    stop: impl Future<Output = ()>,
) -> io::Result<()> {
    let certificate = Certificate::load(certificate, key).await?;
    let webhook = Arc::new(Webhook {
        memory: Memory::new(SMALL_SHARE_BYTES, LARGE_SHARE_BYTES),
        options: Current::load(options).await?,
        reviewers: Reviewers::new()?,
        metrics: Metrics::new(),
    });
    let routes = Router::new()
        .route("/mutate", post(mutate))
        .route("/healthz", get("ok\n"))
        .route("/metrics", get(metrics))
        .with_state(webhook.clone());

    listener.set_nonblocking(true)?;
    tracing::info!(address = %listener.local_addr()?, "listening");
    let handle = axum_server::Handle::new();
    let mut server = axum_server::from_tcp_rustls(listener, certificate.config.clone())?
        .map(|tls| tls.acceptor(WithOutbox(Connections::new(PATIENCE))))
        .first_request_timeout(PATIENCE)
        .handle(handle.clone());
    let http = server.http_builder();
    // Vectored writes keep an answer's own bytes, and so its reservation, until they are sent.
    http.http1().header_read_timeout(IDLE).max_buf_size(HTTP1_BUFFER_BYTES).writev(true);
    http.http2().initial_connection_window_size(HTTP2_WINDOW_BYTES).keep_alive_interval(IDLE);
    let on_stop = async {
        stop.await;
        tracing::info!("stopping");
        handle.graceful_shutdown(Some(GRACE));
    };
    let beside = async {
        let metrics = &webhook.metrics;
        tokio::join!(
            certificate.reload_on_change(metrics),
            webhook.options.reload_on_change(metrics),
            on_stop
        )
    };
    tokio::select! {
        served = server.serve(routes.into_make_service()) => served,
        _ = beside => Ok(()),
    }
}

/// Gives each connection's requests its [`Outbox`].
#[derive(Clone)]
struct WithOutbox(Connections);

impl<S> Accept<TcpStream, S> for WithOutbox {
    type Stream = Connection<TcpStream>;
    type Service = AddExtension<S, Outbox>;
    type Future = Ready<io::Result<(Self::Stream, Self::Service)>>;

    fn accept(&self, stream: TcpStream, service: S) -> Self::Future {
        ready(self.0.admit(stream).map(|connection| {
            let service = Extension(connection.outbox()).layer(service);
            (connection, service)
        }))
    }
}

async fn mutate(
    State(webhook): State<Arc<Webhook>>,
    Extension(outbox): Extension<Outbox>,
    body: Body,
) -> Response {
    let (started, _in_flight) = (Instant::now(), outbox.open_request());
    let answered = async {
        let upload = tokio::time::timeout(PATIENCE, upload::read(body, &webhook.memory));
        let (body, room) = upload.await.map_err(|_| Refusal::TimedOut)??;
        let answer = webhook
            .reviewers
            .answer(body, &room, webhook.options.get())
            .await?
            .ok_or(Refusal::Malformed)?;
        Ok::<_, Refusal>((answer, room))
    };
    let (outcome, response) = match answered.await {
        Ok((Answer { json, outcome, rules }, room)) => {
            webhook.metrics.rules_applied(rules);
            let json = outbox.deliver(room).track(json);
            (outcome, ([(CONTENT_TYPE, "application/json")], json).into_response())
        }
        Err(refusal) => (refusal.outcome(), refusal.into_response()),
    };
    webhook.metrics.reviewed(outcome, started.elapsed());
    response
}

async fn metrics(State(webhook): State<Arc<Webhook>>) -> impl IntoResponse {
    (
        [(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")],
        webhook.metrics.text(),
    )
}
