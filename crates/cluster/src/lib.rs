//! What only a cluster knows: which nodes can take a task's pod, and what its API server would say.
//!
//! ```
//! use kfpod_cluster::{PlaceOptions, Placements, PodsToPlace, read_nodes};
//! use kfpod_pipeline::{Arguments, Pipeline, Site};
//! use kfpod_document::Text;
//!
//! let pipeline = Pipeline::read(
//!     b"
//! root: {dag: {tasks: {train: {componentRef: {name: comp-train}}}}}
//! components: {comp-train: {executorLabel: exec-train}}
//! deploymentSpec:
//!   executors: {exec-train: {container: {image: trainer, resources: {resourceCpuLimit: '8'}}}}
//! ",
//! )?;
//! let nodes = Text::decode(b"{kind: Node, metadata: {name: small}, status: {allocatable: {cpu: 4, pods: 110}}}")?;
//!
//! let run = pipeline.compose(&Arguments::default(), Site::default())?;
//! let pods = PodsToPlace::of(&run, &[])?;
//! let placements = Placements::new(&pods, &read_nodes(&nodes)?, &PlaceOptions::default());
//! assert!(placements.tasks[0].1.fits.is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod diagnose;
mod live;
mod place;

pub use diagnose::diagnose;
pub use live::{Cluster, ClusterError, ConnectOptions};
pub use place::{
    Occupants, PlaceOptions, Placement, Placements, PodsToPlace, read_nodes, read_pods,
};
