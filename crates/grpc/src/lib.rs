//! `kfpod.v1.PodService`: its messages, a client and the server.
//!
//! ```
//! use kfpod_grpc::{PodServiceClient, ServerOptions, serve, v1};
//! use kfpod_types::KubernetesExecutorConfig;
//!
//! # tokio::runtime::Runtime::new()?.block_on(async {
//! let listener = std::net::TcpListener::bind("127.0.0.1:0")?;
//! let address = format!("http://{}", listener.local_addr()?);
//! tokio::spawn(serve(listener, ServerOptions::default(), std::future::pending()));
//!
//! let config = KubernetesExecutorConfig { image_pull_policy: "Always".into(), ..Default::default() };
//! let request = v1::ApplyRequest {
//!     config: Some(config),
//!     pod: "containers: [{name: main}]".into(),
//!     ..Default::default()
//! };
//! let response = PodServiceClient::connect(address).await?.apply(request).await?;
//! assert!(response.into_inner().pod_json.contains(r#""imagePullPolicy":"Always""#));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! # })?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod calls;
mod codec;
mod cost;
mod gzip;
mod only_grpc;
mod options;
mod rejection;
mod request;
mod server;
mod site;
mod transfer;
mod workers;

pub use options::{ServerOptions, Tls};
pub use server::serve;
pub use tonic;
pub use v1::pod_service_client::PodServiceClient;

/// The messages of the package `kfpod.v1`. End each struct literal with `..Default::default()`.
#[allow(clippy::large_enum_variant, reason = "generated code")]
pub mod v1 {
    include!(concat!(env!("OUT_DIR"), "/kfpod.v1.rs"));
}

#[allow(unreachable_pub, clippy::default_constructed_unit_structs, reason = "generated code")]
mod generated_server {
    include!(concat!(env!("OUT_DIR"), "/kfpod.v1.PodService.rs"));
}
