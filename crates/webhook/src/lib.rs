//! A mutating admission webhook that brings kfpod's driver to an unmodified KFP installation.
//!
//! It applies a task pod's annotations `kfpod/config` and `kfpod/extras`, and then the site policy. It
//! never calls the API server.
//!
//! ```
//! use kfpod_webhook::{WebhookOptions, review};
//! use serde_json::json;
//!
//! let pod = json!({
//!     // imagePullPolicy: Always
//!     "metadata": {"annotations": {"kfpod/config": "OgZBbHdheXM="}},
//!     "spec": {"initContainers": [{"name": "kfp-launcher"}], "containers": [{"name": "main"}]},
//! });
//! let request = json!({"uid": "1", "operation": "CREATE", "kind": {"kind": "Pod"}, "object": pod});
//! let answer = review(&json!({"request": request}), &WebhookOptions::default()).unwrap();
//! assert_eq!(answer["response"]["patchType"], "JSONPatch");
//! ```

mod admission;
mod audit;
mod certificate;
mod cost;
mod metrics;
mod options;
mod refusal;
mod reviewers;
mod server;
mod site;
mod upload;

pub use admission::review;
pub use options::{Permission, UnknownPermission, WebhookOptions};
pub use server::serve;
