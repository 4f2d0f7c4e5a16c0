//! `kfpod place`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use kfpod_cluster::{Placements, read_nodes};
use kfpod_pipeline::{Release, RenderOptions};

use crate::arguments::{self, ValueFlags};
use crate::cluster::{ClusterFlags, progress};
use crate::input::Input;
use crate::messages::Stop;
use crate::output;
use crate::pipeline_file::PipelineFile;

#[derive(Args)]
#[command(
    after_help = "Example:\n  kubectl get nodes -o json | kfpod place pipeline.yaml --nodes -"
)]
pub(crate) struct Place {
    /// The compiled pipeline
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
        let file = PipelineFile::read(&self.pipeline)?;
        let mut options = RenderOptions::default();
        options.tasks = self.tasks;
        options.backend = self.backend;
        options.without_commands = true;
        let arguments = self.values.arguments()?;
        let rendering =
            file.pipeline.render(&arguments, &options).map_err(|problems| file.refuse(problems))?;
        let nodes = match &self.nodes {
            Some(path) => {
                let file = Input::read(path)?;
                read_nodes(file.as_text()?).map_err(|fault| file.refuse(fault))?
            }
            None => self.cluster.connect()?.ask(async |cluster| {
                cluster.nodes(&|count| progress(format_args!("{count} nodes"))).await
            })?,
        };
        file.report(&rendering.problems);

        let placements = Placements::of(&rendering, &nodes);
        match self.format {
            Format::Human => output::print(placements.to_string())?,
            Format::Json => output::print_json(&placements.to_json())?,
        }
        if placements.all_fit() { Ok(()) } else { Err(Stop::Invalid) }
    }
}
