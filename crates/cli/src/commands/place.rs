//! `kfpod place`.

use std::path::PathBuf;

use clap::{ArgAction, Args};
use kfpod_cluster::{PlaceOptions, Placements, PodsToPlace, read_pods};
use kfpod_document::Text;
use kfpod_driver::Severity;
use kfpod_pipeline::{Pipeline, Site};
use kfpod_workspace::{
    Error, ErrorKind, Input, PipelineFile, Project, PythonFile, Values, read_nodes, read_occupants,
};
use serde_json::json;

use crate::arguments::{SiteFlags, ValueFlags, newest_unless_stated};
use crate::cluster::{ClusterFlags, progress};
use crate::messages::{Stderr, already_told, say};
use crate::output::{self, Format};

#[derive(Args)]
#[command(
    after_help = "Example:\n  kubectl get nodes -o json | kfpod place pipeline.yaml --nodes -\n  kubectl get pod NAME -o json | kfpod place - --now"
)]
pub(crate) struct PlacePods {
    /// The compiled pipeline, FILE.py[:NAME], FILE.ipynb or -m MODULE to compile, or a Pod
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

    /// How to print the answer
    #[arg(long, default_value = "human")]
    format: Format,

    #[command(flatten)]
    values: ValueFlags,

    #[command(flatten)]
    cluster: ClusterFlags,

    #[command(flatten)]
    site: SiteFlags,
}

impl PlacePods {
    pub(crate) fn run(self) -> Result<(), Error> {
        let (project, site) = self.site.resolve()?;
        let placements =
            self.format.answer(json!({"tasks": []}), || self.placements(&project, site))?;
        match self.format {
            Format::Human => output::print(&placements)?,
            Format::Json => output::print_json(&placements)?,
        }
        let is_stuck = placements.system_pods.iter().any(|(_, own)| own.fits.is_empty());
        if placements.all_fit() && !is_stuck {
            Ok(())
        } else {
            Err(already_told(ErrorKind::Invalid))
        }
    }

    fn placements(&self, project: &Project, mut site: Site) -> Result<Placements, Error> {
        if self.nodes.is_some() && !self.now && self.cluster.are_given() {
            return Err(Error::unusable(
                "--nodes cannot be used with --kubeconfig or --context, unless --now asks that cluster",
            ));
        }
        let subject = self.read()?;
        if let Subject::Pipeline(file) = &subject {
            site.namespace = site.namespace.or_else(|| file.pipeline.namespace.clone());
        }
        let connect = || self.cluster.connect(site.namespace.clone());
        let connection = (self.nodes.is_none() || self.now).then(connect).transpose()?;
        site.namespace =
            connection.as_ref().map(|own| own.namespace().to_owned()).or(site.namespace);
        let pods = match subject {
            Subject::Pods(pods) => pods,
            Subject::Pipeline(file) => {
                let run = file.compose(
                    &self.values.resolve(project)?.arguments,
                    &newest_unless_stated(&site),
                )?;
                let pods =
                    PodsToPlace::of(&run, &self.tasks).map_err(|error| file.refuse(error))?;
                file.warn(&pods.problems, &Stderr);
                pods
            }
        };
        let nodes = match (&self.nodes, &connection) {
            (Some(path), _) => read_nodes(path)?,
            (None, Some(connection)) => connection.ask(async |cluster| {
                cluster.nodes(&|count| progress(format_args!("{count} nodes"))).await
            })?,
            (None, None) => Vec::new(),
        };
        let occupants = match connection.filter(|_| self.now) {
            Some(connection) => Some(connection.ask(async |cluster| {
                cluster.occupants(&|count| progress(format_args!("{count} pods"))).await
            })?),
            None => self.pods.as_deref().map(read_occupants).transpose()?,
        };
        if let Some(node) = occupants.as_ref().and_then(|pods| pods.foreign_node(&nodes)) {
            let help = "check that the pods and the nodes are of one cluster";
            say(
                Severity::Warning,
                format_args!(
                    "every pod is on a node that is not among the nodes, such as {node}, so the nodes count as empty; {help}"
                ),
            );
        }
        let options = PlaceOptions {
            occupants,
            extended_resource_toleration: self.extended_resource_toleration,
        };
        Ok(Placements::new(&pods, &nodes, &options))
    }

    fn read(&self) -> Result<Subject, Error> {
        if PythonFile::named(&self.pipeline).is_some() {
            return Ok(Subject::Pipeline(Box::new(PipelineFile::read(&self.pipeline, &Stderr)?)));
        }
        let input = Input::read(&self.pipeline)?;
        let read = Pipeline::read(&input.bytes);
        let text = read.is_err().then(|| Text::decode(&input.bytes).ok()).flatten();
        match text.as_ref().and_then(read_pods) {
            None => Ok(Subject::Pipeline(Box::new(
                PipelineFile::new(input, read)?.with_warnings(&Stderr),
            ))),
            Some(_) if !self.tasks.is_empty() || self.values.given() != Values::default() => Err(
                Error::unusable("a Pod is placed as it is, so it takes no --task and no values"),
            ),
            Some(pods) => pods.map(Subject::Pods).map_err(|fault| input.refuse(fault)),
        }
    }
}

enum Subject {
    Pipeline(Box<PipelineFile>),
    Pods(PodsToPlace),
}
