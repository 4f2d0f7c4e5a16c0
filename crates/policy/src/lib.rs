//! A site's policy: the settings that it gives pods, and what it lets their authors use.
//!
//! [`SitePolicy::apply`] does no I/O. `render`, `check`, `place`, `set` and the webhook all call it.
//!
//! ```
//! use kfpod_driver::k8s_openapi::api::core::v1::PodTemplateSpec;
//! use kfpod_policy::SitePolicy;
//! use kfpod_stock::Role;
//! use serde_json::json;
//!
//! let file = b"
//! rules:
//! - {name: login, set: {imagePullSecret: [{secretName: registry}]}}
//! - {name: pinned, forbid: {images: ['*:latest']}}
//! ";
//! let policy = SitePolicy::read("site.yaml", file)?;
//! let pod = json!({"spec": {"containers": [{"name": "main", "image": "python"}]}});
//! let mut pod: PodTemplateSpec = serde_json::from_value(pod)?;
//!
//! let outcome = policy.apply(&mut pod, Role::Task, &());
//! assert_eq!(pod.spec.unwrap().image_pull_secrets.unwrap()[0].name, "registry");
//! assert_eq!(outcome.violations[0].rule.as_deref(), Some("pinned"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod amounts;
pub mod annotation;
mod apply;
mod checks;
mod conditions;
mod context;
pub mod extras;
mod globs;
mod limit_ranges;
mod live;
mod max;
mod mirror;
mod outcome;
mod owners;
mod policy;
mod received;
mod record;
mod rule;
mod selector;
mod uses;

pub use context::{Context, UnknownAmount};
pub use limit_ranges::read_limit_ranges;
pub use live::LivePod;
pub use outcome::{InputField, Kind, Outcome, Violation};
pub use policy::SitePolicy;
pub use received::Received;
pub use record::KEY as RECORD_KEY;

use kfpod_driver::k8s_openapi::api::core::v1::{Container, PodSpec, PodTemplateSpec};
use kfpod_types::FieldPath;

fn top(field: &'static str) -> FieldPath {
    FieldPath::default().field(field)
}

fn main_index(spec: &PodSpec) -> Option<usize> {
    spec.containers.iter().position(|container| container.name == kfpod_driver::MAIN)
}

fn main_field(index: usize) -> FieldPath {
    top("spec").field("containers").index(index)
}

fn main_of(pod: &PodTemplateSpec) -> Option<(usize, &Container)> {
    let spec = pod.spec.as_ref()?;
    main_index(spec).map(|index| (index, &spec.containers[index]))
}

/// Each container, with the field of its list and its index there.
fn containers_of(spec: &PodSpec) -> impl Iterator<Item = (&'static str, usize, &Container)> {
    let lists = [
        ("containers", spec.containers.as_slice()),
        ("initContainers", spec.init_containers.as_deref().unwrap_or_default()),
    ];
    lists
        .into_iter()
        .flat_map(|(list, all)| all.iter().enumerate().map(move |(index, own)| (list, index, own)))
}
