//! `kfpod graph`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use kfpod_driver::Severity;
use kfpod_graph::Error as GraphError;
use kfpod_workspace::{Check, Error, Message, PipelineFile};
use serde_json::json;

use crate::arguments::{SiteFlags, ValueFlags};
use crate::messages::Stderr;
use crate::output::{self, Format};

#[derive(Args)]
#[command(after_help = "Example:\n  kfpod graph pipeline.py --format html > pipeline.html")]
pub(crate) struct Graph {
    /// The compiled pipeline, or FILE.py[:NAME], FILE.ipynb or -m MODULE to compile
    pipeline: PathBuf,

    /// What to print
    #[arg(long, default_value = "svg")]
    format: GraphFormat,

    /// Only the tasks with this path, name or glob, and the boxes around them. Can be repeated
    #[arg(long = "task", value_name = "GLOB")]
    tasks: Vec<String>,

    #[command(flatten)]
    values: ValueFlags,

    #[command(flatten)]
    site: SiteFlags,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum GraphFormat {
    /// A picture
    Svg,
    /// One page that loads nothing, and shows a task's findings and pod on a click
    Html,
    /// A flowchart for a pull request
    Mermaid,
    /// The nodes and the edges
    Json,
}

impl Graph {
    pub(crate) fn run(self) -> Result<(), Error> {
        let (project, site) = self.site.resolve()?;
        let is_json = self.format == GraphFormat::Json;
        let format = if is_json { Format::Json } else { Format::Human };
        let empty = || json!({"nodes": [], "edges": []});
        let (file, arguments, run) = format.answer(empty(), || {
            let file = PipelineFile::read(&self.pipeline, &Stderr)?;
            let arguments = self.values.resolve(&project)?.arguments;
            let run = file.compose(&arguments, &site)?;
            Ok((file, arguments, run))
        })?;
        let check = Check::new(&project, &site, &arguments, &Stderr);
        let graph = format.answer(empty(), || {
            let graph = kfpod_graph::Graph::new(&run, &self.tasks).map_err(refuse)?;
            if !is_json {
                graph.check_size().map_err(refuse)?;
            }
            Ok(graph.with_findings(check.findings_of(&file)?))
        })?;
        // The pictures mask each text before they shorten and escape it.
        let picture = match self.format {
            GraphFormat::Json => return output::print_json(&graph.json()),
            GraphFormat::Svg => graph.svg(),
            GraphFormat::Html => graph.html(),
            GraphFormat::Mermaid => graph.mermaid(),
        };
        output::print_data(picture.map_err(refuse)?)
    }
}

fn refuse(error: GraphError) -> Error {
    match error {
        GraphError::Tasks(_) => Error::unusable(error),
        GraphError::TooManyNodes(_) | GraphError::TooManyEdges => Error::invalid([Message::new(
            Severity::Error,
            format_args!(
                "{error}; draw a part with --task GLOB, or list all of it with --format json"
            ),
        )]),
    }
}
