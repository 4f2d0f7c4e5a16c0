//! `kfpod place`.

use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use clap::{ArgAction, Args};
use kfpod_cluster::{Occupants, PlaceOptions, Placements, read_nodes, read_pods};
use kfpod_document::Text;
use kfpod_pipeline::{Pipeline, Release, RenderOptions, Rendering, SitePolicy};
use serde_json::json;

use crate::arguments::{self, ValueFlags};
use crate::cluster::{ClusterFlags, progress};
use crate::input::{self, Input};
use crate::messages::{Stop, unusable};
use crate::output::{self, Format};
use crate::pipeline_file::PipelineFile;
use crate::project::{Flags, ProjectFlags};
use crate::python::PythonFile;

/// kubectl prints 25 to 50 KB of JSON for a node, and a cluster can have 5,000.
const MAX_LIST_BYTES: u64 = 500 << 20;
/// A longer list of pods in JSON is read as it arrives.
const STREAMED_BYTES: u64 = 16 << 20;

#[derive(Args)]
#[command(
    after_help = "Example:\n  kubectl get nodes -o json | kfpod place pipeline.yaml --nodes -\n  kubectl get pod NAME -o json | kfpod place - --now"
)]
pub(crate) struct Place {
    /// The compiled pipeline, FILE.py or FILE.py:NAME to compile, or a Pod
    #[arg(value_name = "PIPELINE|POD")]
    pipeline: PathBuf,

    /// The nodes, as `kubectl get nodes` prints them in JSON or YAML [default: ask the cluster]
    #[arg(long, value_name = "FILE")]
    nodes: Option<PathBuf>,

    /// Also count the pods on the nodes, as `kubectl get pods --all-namespaces` prints them in JSON or YAML
    #[arg(long, value_name = "FILE")]
    pods: Option<PathBuf>,

    /// Also count the pods that are on the cluster's nodes now
    #[arg(long, conflicts_with = "pods")]
    now: bool,

    /// Whether the cluster lets a pod tolerate the taints of its extended resources, such as GPUs [default: on GKE and EKS]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", action = ArgAction::Set)]
    extended_resource_toleration: Option<bool>,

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

    #[command(flatten)]
    project: ProjectFlags,
}

impl Place {
    pub(crate) fn run(mut self) -> Result<(), Stop> {
        self.project.fill(Flags {
            backend: &mut self.backend,
            policy: &mut self.policy,
            namespace: &mut self.cluster.namespace,
            values: Some(&mut self.values),
        })?;
        let policy = arguments::policy(self.policy.as_deref())?;
        let placements = self.format.answer(json!({"tasks": []}), || self.placements(policy))?;
        match self.format {
            Format::Human => output::print(&placements)?,
            Format::Json => output::print_json(&placements)?,
        }
        // Without a backend or a policy, the question is about the tasks alone.
        let is_of_run = self.backend.is_some() || self.policy.is_some();
        let is_stuck =
            is_of_run && placements.system_pods.iter().any(|(_, own)| own.fits.is_empty());
        if placements.all_fit() && !is_stuck { Ok(()) } else { Err(Stop::Invalid) }
    }

    fn placements(&self, policy: Option<SitePolicy>) -> Result<Placements, Stop> {
        if self.nodes.is_some() && !self.now && self.cluster.are_given() {
            return Err(unusable(
                "--nodes cannot be used with --kubeconfig or --context, unless --now asks that cluster",
            ));
        }
        let subject = self.read()?;
        let connection =
            (self.nodes.is_none() || self.now).then(|| self.cluster.connect()).transpose()?;
        let rendering = match subject {
            Subject::Pods(pods) => pods,
            Subject::Pipeline(file) => {
                let mut options = RenderOptions::default();
                (options.tasks, options.backend, options.policy) =
                    (self.tasks.clone(), self.backend, policy);
                options.namespace = connection
                    .as_ref()
                    .map(|cluster| cluster.namespace().to_owned())
                    .or(self.cluster.namespace.clone());
                options.without_commands = true;
                let rendering = file
                    .pipeline
                    .render(&self.values.arguments()?, &options)
                    .map_err(|problems| file.refuse(problems))?;
                file.report(&rendering.problems);
                rendering
            }
        };
        let nodes = match (&self.nodes, &connection) {
            (Some(path), _) => {
                input::parse_large(path, input::open(path)?, MAX_LIST_BYTES, read_nodes)?
            }
            (None, Some(connection)) => connection.ask(async |cluster| {
                cluster.nodes_for_placement(&|count| progress(format_args!("{count} nodes"))).await
            })?,
            (None, None) => Vec::new(),
        };
        let mut options = PlaceOptions::default();
        options.extended_resource_toleration = self.extended_resource_toleration;
        options.occupants = match connection.filter(|_| self.now) {
            Some(connection) => Some(connection.ask(async |cluster| {
                cluster.occupants(&|count| progress(format_args!("{count} pods"))).await
            })?),
            None => self.pods.as_deref().map(read_occupants).transpose()?,
        };
        Ok(Placements::with(&rendering, &nodes, &options))
    }

    fn read(&self) -> Result<Subject, Stop> {
        if PythonFile::named(&self.pipeline).is_some() {
            return Ok(Subject::Pipeline(Box::new(PipelineFile::read(&self.pipeline)?)));
        }
        let input = Input::read(&self.pipeline)?;
        let read = Pipeline::read(&input.bytes);
        let text = read.is_err().then(|| Text::decode(&input.bytes).ok()).flatten();
        match text.as_ref().and_then(read_pods) {
            None => {
                Ok(Subject::Pipeline(Box::new(PipelineFile::new(input, read)?.with_warnings())))
            }
            Some(_) if !self.tasks.is_empty() || self.values.are_given() => {
                Err(unusable("a Pod is placed as it is, so it takes no --task and no values"))
            }
            Some(pods) => pods.map(Subject::Pods).map_err(|fault| input.refuse(fault)),
        }
    }
}

enum Subject {
    Pipeline(Box<PipelineFile>),
    Pods(Rendering),
}

fn read_occupants(path: &Path) -> Result<Occupants, Stop> {
    let (mut rest, mut start) = (input::open(path)?, Vec::new());
    rest.by_ref()
        .take(STREAMED_BYTES)
        .read_to_end(&mut start)
        .map_err(|error| input::unusable_file(path, error))?;
    let is_streamed =
        start.len() as u64 == STREAMED_BYTES && start.trim_ascii_start().starts_with(b"{");
    let whole = std::io::Cursor::new(start).chain(rest);
    if is_streamed {
        Occupants::read_json(BufReader::new(whole))
            .map_err(|fault| input::unusable_file(path, fault))
    } else {
        input::parse_large(path, whole, MAX_LIST_BYTES, Occupants::read)
    }
}
