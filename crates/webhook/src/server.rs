//! The HTTPS server.

use std::io;
use std::net::TcpListener;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Router;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{StatusCode, header::CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use serde_json::Value;
use tokio::sync::Semaphore;

use crate::certificate::Certificate;
use crate::metrics::Metrics;
use crate::{Policy, review};

/// The API server takes objects of up to 3 MiB.
const MAX_REVIEW_BYTES: usize = 8 << 20;
const WORKERS: usize = 8;
const GRACE: Duration = Duration::from_secs(10);

struct Webhook {
    policy: Policy,
    metrics: Metrics,
    workers: Arc<Semaphore>,
}

/// Serves `POST /mutate`, `GET /healthz` and `GET /metrics` over TLS, on tokio, until `stop` ends.
///
/// The certificate and its key are PEM files, and are read again when they change.
pub async fn serve(
    listener: TcpListener,
    certificate: &Path,
    key: &Path,
    policy: Policy,
    stop: impl Future<Output = ()>,
) -> io::Result<()> {
    let certificate = Certificate::load(certificate, key).await?;
    let webhook = Arc::new(Webhook {
        policy,
        metrics: Metrics::new(),
        workers: Arc::new(Semaphore::new(WORKERS)),
    });
    let routes = Router::new()
        .route("/mutate", post(mutate))
        .route("/healthz", get("ok\n"))
        .route("/metrics", get(metrics))
        .layer(DefaultBodyLimit::max(MAX_REVIEW_BYTES))
        .with_state(webhook.clone());

    listener.set_nonblocking(true)?;
    tracing::info!(address = %listener.local_addr()?, "listening");
    let handle = axum_server::Handle::new();
    let server =
        axum_server::from_tcp_rustls(listener, certificate.config.clone())?.handle(handle.clone());
    let on_stop = async {
        stop.await;
        tracing::info!("stopping");
        handle.graceful_shutdown(Some(GRACE));
    };
    tokio::select! {
        served = server.serve(routes.into_make_service()) => served,
        _ = async { tokio::join!(certificate.reload_on_change(&webhook.metrics), on_stop) } => Ok(()),
    }
}

async fn mutate(State(webhook): State<Arc<Webhook>>, body: Bytes) -> Response {
    let started = Instant::now();
    // Off the threads that answer probes.
    let (worker, shared) = (webhook.workers.clone().acquire_owned().await, webhook.clone());
    let work = tokio::task::spawn_blocking(move || {
        let _worker = worker;
        let request: Value = serde_json::from_slice(&body).ok()?;
        let answer = review(&request, &shared.policy)?;
        if answer["response"]["allowed"] == false {
            // Not the reason, which can quote the config.
            let text = |field: &str| request["request"][field].as_str().unwrap_or_default();
            tracing::warn!(namespace = text("namespace"), pod = text("name"), "denied");
        }
        Some(answer)
    });
    let answer = work.await.ok().flatten();
    let outcome = match answer.as_ref().map(|answer| &answer["response"]) {
        None => "malformed",
        Some(response) if response["allowed"] == false => "denied",
        Some(response) if response.get("patch").is_some() => "patched",
        Some(_) => "unchanged",
    };
    webhook.metrics.reviewed(outcome, started.elapsed());
    match answer {
        Some(answer) => ([(CONTENT_TYPE, "application/json")], answer.to_string()).into_response(),
        None => (StatusCode::BAD_REQUEST, "expected an admission.k8s.io/v1 AdmissionReview\n")
            .into_response(),
    }
}

async fn metrics(State(webhook): State<Arc<Webhook>>) -> impl IntoResponse {
    (
        [(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")],
        webhook.metrics.text(),
    )
}
