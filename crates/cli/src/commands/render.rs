//! `kfpod render`.

use std::path::PathBuf;

use clap::Args;
use kfpod_k8s::manifest::PodSpecPatch;
use kfpod_pipeline::{RenderOptions, Rendering};
use kfpod_workspace::{Error, PipelineFile};
use serde_json::json;

use crate::arguments::{SiteFlags, ValueFlags};
use crate::messages::Stderr;
use crate::origins::Explainer;
use crate::output::{self, PodFormat};
use crate::problems;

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

    /// Add a comment to each field that says where its value comes from
    #[arg(long)]
    explain: bool,

    /// Fail when a value is known only at run time
    #[arg(long)]
    strict: bool,

    /// What to print
    #[arg(short, long, value_name = "FORMAT", default_value = "yaml")]
    output: PodFormat,

    #[command(flatten)]
    values: ValueFlags,

    #[command(flatten)]
    site: SiteFlags,
}

impl Render {
    pub(crate) fn run(self) -> Result<(), Error> {
        if self.explain && self.output != PodFormat::Yaml {
            return Err(Error::unusable("--explain writes comments, which only -o yaml can hold"));
        }
        let (project, site) = self.site.resolve()?;
        let file = PipelineFile::read(&self.pipeline, &Stderr)?;
        let values = self.values.resolve(&project)?;
        let mut options = RenderOptions::default();
        (options.tasks, options.strict, options.with_origins) =
            (self.tasks, self.strict, self.explain);
        let rendering = file
            .render(&values.arguments, &site, options)
            .map_err(|problems| problems::refuse(&file, problems))?;
        problems::warn(&file, &rendering.problems);

        // Claims come first, so that `kubectl create` makes them before the pods that mount them.
        let claims = rendering.claims.iter().map(|claim| json!(claim));
        let objects = claims.chain(rendering.pods.iter().map(|pod| json!(pod)));
        match self.output {
            PodFormat::Yaml if self.explain => {
                let explainer =
                    Explainer { file: &file, site: &site, values: &values, rendering: &rendering };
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
fn patch(rendering: &Rendering) -> Result<PodSpecPatch, Error> {
    let not_one = || {
        Error::unusable(format_args!(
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
