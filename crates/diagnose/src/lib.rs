//! Says why a run failed or is stuck, from its Argo Workflow, pods, events, claims and logs. It does no I/O.
//!
//! ```
//! use kfpod_diagnose::{CauseKind, Diagnosis, RunObjects};
//!
//! let workflow = serde_json::from_str(
//!     r#"{"kind": "Workflow", "metadata": {"name": "demo"}, "status": {"phase": "Failed", "nodes": {
//!         "demo-1": {"name": "demo.root.train.executor", "type": "Pod", "phase": "Failed",
//!                    "templateName": "system-container-impl", "message": "main: OOMKilled (exit code 137)"}}}}"#,
//! )?;
//! let diagnosis = Diagnosis::of(&RunObjects::select(vec![workflow], None)?);
//! assert_eq!(diagnosis.causes[0].cause, CauseKind::OutOfMemory);
//! assert_eq!(diagnosis.causes[0].tasks, ["train"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cause;
mod diagnosis;
mod ended;
mod log;
mod objects;
mod page;
mod pipeline;
mod report;
mod rules;
mod run;
mod secrets;
mod source;
mod step;
mod waiting;

pub use cause::{Cause, CauseKind};
pub use diagnosis::{Diagnosis, RunSummary, State};
pub use log::LOG_BYTES;
pub use objects::{Claim, Event, Object, Pod, Workflow};
pub use page::PageError;
pub use run::{Error, RunObjects};
pub use step::failed_pods;
