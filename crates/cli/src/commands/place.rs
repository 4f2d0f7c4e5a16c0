//! `kfpod place`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use kfpod_check::Failure;
use kfpod_cluster::{Placements, read_nodes};
use kfpod_pipeline::{Release, RenderOptions};
use serde_json::json;

use crate::arguments::{self, ValueFlags};
use crate::cluster::{ClusterFlags, progress};
use crate::input;
use crate::messages::{Stop, with_errors};
use crate::output;
use crate::pipeline_file::PipelineFile;

/// kubectl prints 25 to 50 KB of JSON for a node, and a cluster can have 5,000.
const MAX_NODES_BYTES: u64 = 500 << 20;

#[derive(Args)]
#[command(
    after_help = "Example:\n  kubectl get nodes -o json | kfpod place pipeline.yaml --nodes -"
)]
pub(crate) struct Place {
    /// The compiled pipeline, or FILE.py or FILE.py:NAME to compile
    pipeline: PathBuf,

    /// The nodes, as `kubectl get nodes` prints them in JSON or YAML [default: ask the cluster]
    #[arg(long, value_name = "FILE", conflicts_with_all = ["kubeconfig", "context"])]
    nodes: Option<PathBuf>,

    /// Only the tasks with this path, name or glob. Can be repeated
    #[arg(long = "task", value_name = "GLOB")]
    tasks: Vec<String>,

    /// Place the pods that this release of KFP makes, and not the pods as they are written
    #[arg(long, value_name = "VERSION", value_parser = arguments::backend)]
    backend: Option<Release>,

    /// A site policy, whose settings go into the pods
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,

    /// How to print the answer
    #[arg(long, default_value = "human")]
    format: Format,

    #[command(flatten)]
    values: ValueFlags,

    #[command(flatten)]
    cluster: ClusterFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// A table for each task
    Human,
    /// One JSON document
    Json,
}

impl Place {
    pub(crate) fn run(self) -> Result<(), Stop> {
        let (placements, errors) = with_errors(|| self.placements());
        match (self.format, &placements) {
            (Format::Human, Ok(placements)) => output::print_text(placements)?,
            (Format::Human, Err(_)) => {}
            (Format::Json, Ok(placements)) => output::print_json(placements)?,
            (Format::Json, Err(_)) => {
                let errors: Vec<_> = errors.iter().map(error_json).collect();
                output::print_json(&json!({"tasks": [], "errors": errors}))?;
            }
        }
        // Without a backend or a policy, the question is about the tasks alone.
        let (placements, is_of_run) =
            (placements?, self.backend.is_some() || self.policy.is_some());
        let is_stuck =
            is_of_run && placements.system_pods.iter().any(|(_, own)| own.fits.is_empty());
        if placements.all_fit() && !is_stuck { Ok(()) } else { Err(Stop::Invalid) }
    }

    fn placements(&self) -> Result<Placements, Stop> {
        let file = PipelineFile::read(&self.pipeline)?;
        let mut options = RenderOptions::default();
        options.tasks.clone_from(&self.tasks);
        options.backend = self.backend;
        options.without_commands = true;
        options.policy = arguments::policy(self.policy.as_deref())?;
        options.namespace.clone_from(&self.cluster.namespace);
        let arguments = self.values.arguments()?;
        let rendering =
            file.pipeline.render(&arguments, &options).map_err(|problems| file.refuse(problems))?;
        let nodes = match &self.nodes {
            Some(path) => input::parse_large(path, MAX_NODES_BYTES, read_nodes)?,
            None => self.cluster.connect()?.ask(async |cluster| {
                cluster.nodes_for_placement(&|count| progress(format_args!("{count} nodes"))).await
            })?,
        };
        file.report(&rendering.problems);
        Ok(Placements::of(&rendering, &nodes))
    }
}

fn error_json(error: &Failure) -> serde_json::Value {
    let (line, column) = error.position.unzip();
    json!({"message": error.message, "file": error.file, "line": line, "column": column})
}
