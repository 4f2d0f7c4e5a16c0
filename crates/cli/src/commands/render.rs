//! `kfpod render`.

use std::path::PathBuf;

use clap::Args;
use kfpod_k8s::manifest::PodSpecPatch;
use kfpod_pipeline::{Release, RenderOptions, Rendering};
use serde_json::json;

use crate::arguments::{self, DefaultFlags, ValueFlags};
use crate::messages::{Stop, unusable};
use crate::origins::Explainer;
use crate::output::{self, PodFormat};
use crate::pipeline_file::PipelineFile;
use crate::project::{Flags, ProjectFlags};

#[derive(Args)]
#[command(
    after_help = "Example:\n  kfpod render pipeline.yaml --task train -p epochs=3 | kubectl create -f -"
)]
pub(crate) struct Render {
    /// The compiled pipeline, or FILE.py or FILE.py:NAME to compile
    pipeline: PathBuf,

    /// Only the tasks with this path, name or glob. Can be repeated
    #[arg(long = "task", value_name = "GLOB")]
    tasks: Vec<String>,

    /// Print the pods that this release of KFP makes, and not the pods as they are written
    #[arg(long, value_name = "VERSION", value_parser = arguments::backend)]
    backend: Option<Release>,

    /// A site policy, whose settings go into the pods
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,

    /// Add a comment to each field that says where its value comes from
    #[arg(long)]
    explain: bool,

    /// Fail when a value is known only at run time
    #[arg(long)]
    strict: bool,

    /// The namespace to write into each object, and for a policy to match on
    #[arg(short, long)]
    namespace: Option<String>,

    /// What to print
    #[arg(short, long, value_name = "FORMAT", default_value = "yaml")]
    output: PodFormat,

    #[command(flatten)]
    values: ValueFlags,

    #[command(flatten)]
    defaults: DefaultFlags,

    #[command(flatten)]
    project: ProjectFlags,
}

impl Render {
    pub(crate) fn run(mut self) -> Result<(), Stop> {
        self.project.fill(Flags {
            backend: &mut self.backend,
            policy: &mut self.policy,
            namespace: &mut self.namespace,
            values: Some(&mut self.values),
        })?;
        if self.explain && self.output != PodFormat::Yaml {
            return Err(unusable("--explain writes comments, which only -o yaml can hold"));
        }
        let mut options = RenderOptions::default();
        options.with_origins = self.explain;
        options.policy = arguments::policy(self.policy.as_deref())?;
        let file = PipelineFile::read(&self.pipeline)?;
        options.tasks = self.tasks;
        options.backend = self.backend;
        options.strict = self.strict;
        options.namespace = self.namespace;
        options.defaults = self.defaults.options();
        let rendering = file
            .pipeline
            .render(&self.values.arguments()?, &options)
            .map_err(|problems| file.refuse(problems))?;
        file.report(&rendering.problems);

        // Claims come first, so that `kubectl create` makes them before the pods that mount them.
        let claims = rendering.claims.iter().map(|claim| json!(claim));
        let objects = claims.chain(rendering.pods.iter().map(|pod| json!(pod)));
        match self.output {
            PodFormat::Yaml if self.explain => {
                let explainer = Explainer {
                    file: &file,
                    options: &options,
                    values: &self.values,
                    rendering: &rendering,
                };
                output::print_documents(
                    objects.enumerate().map(|(index, object)| explainer.yaml(index, &object)),
                )
            }
            PodFormat::Yaml => output::print_yaml(objects),
            PodFormat::Json => output::print_json_data(&rendering),
            PodFormat::Patch => output::print_patch(&patch(&rendering)?),
        }
    }
}

/// The patch that makes the only pod of one that has nothing but a container `main`.
fn patch(rendering: &Rendering) -> Result<PodSpecPatch, Stop> {
    let not_one = || {
        unusable(format_args!(
            "-o patch takes one pod, and there are {}; choose one with --task",
            rendering.pods.len()
        ))
    };
    let [pod] = rendering.pods.as_slice() else { return Err(not_one()) };
    let metadata = &pod.metadata;
    let mut annotations = metadata.annotations.iter().flatten().map(|(key, _)| key.as_str());
    let has_metadata = metadata.labels.is_some()
        || annotations.any(|key| ![Rendering::TASK, Rendering::UNRESOLVED].contains(&key));
    let mut patch =
        PodSpecPatch::between(&json!({"containers": [{"name": "main"}]}), &json!(pod.spec))
            .ok_or_else(not_one)?;
    patch.loses_metadata = has_metadata;
    Ok(patch)
}
