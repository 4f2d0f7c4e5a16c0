//! What only a cluster knows: which nodes can take a task's pod, and what its API server would say.
//!
//! ```
//! use kfpod_cluster::{Placements, read_nodes};
//! use kfpod_pipeline::{Arguments, Pipeline, RenderOptions};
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
//! let rendering = pipeline.render(&Arguments::default(), &RenderOptions::default())?;
//! let placements = Placements::of(&rendering, &read_nodes(&nodes)?);
//! assert!(placements.tasks[0].1.fits.is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod live;
mod place;

pub use live::{Cluster, ClusterError, ConnectOptions};
pub use place::{Occupants, PlaceOptions, Placement, Placements, read_nodes, read_pods};
