//! `kfpod render`.

use std::path::PathBuf;

use clap::Args;
use kfpod_document::to_yaml;
use kfpod_driver::k8s_openapi::api::core::v1::Pod;
use kfpod_k8s::manifest::PodSpecPatch;
use kfpod_pipeline::{
    Arguments, List, Manifest, Origins, Run, Selection, TASK_ANNOTATION, UNRESOLVED_ANNOTATION,
};
use kfpod_workspace::{Error, PipelineFile};
use serde_json::json;

use crate::arguments::{SiteFlags, ValueFlags};
use crate::messages::Stderr;
use crate::origins::Explainer;
use crate::output::{self, PodFormat};

#[derive(Args)]
#[command(
    after_help = "Example:\n  kfpod render pipeline.yaml --task train -p epochs=3 | kubectl create -f -"
)]
pub(crate) struct Render {
    /// The compiled pipeline, or FILE.py[:NAME], FILE.ipynb or -m MODULE to compile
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
        let run = file.compose(&values.arguments, &site)?;
        let selection = Selection {
            tasks: self.tasks,
            strict: self.strict,
            with_origins: self.explain,
            ..Selection::default()
        };
        let explainer = Explainer { file: &file, site: &site, values: &values };
        // Nothing is printed before every pod is known to be right, and text is the smallest form to keep.
        match self.output {
            PodFormat::Yaml => {
                let list =
                    render(&file, &values.arguments, &run, &selection, |manifest, origins| {
                        let object = json!(manifest);
                        if self.explain {
                            explainer.yaml(&object, &origins)
                        } else {
                            to_yaml(&object)
                        }
                    })?;
                output::print_documents(list.items)
            }
            PodFormat::Json => output::print_json_data(&render(
                &file,
                &values.arguments,
                &run,
                &selection,
                |manifest, _| manifest,
            )?),
            PodFormat::Patch => {
                let list = render(&file, &values.arguments, &run, &selection, |manifest, _| {
                    manifest.into_pod()
                })?;
                output::print_patch(&patch(&Vec::from_iter(list.items.into_iter().flatten()))?)
            }
        }
    }
}

fn render<T>(
    file: &PipelineFile,
    arguments: &Arguments,
    run: &Run,
    selection: &Selection,
    keep: impl FnMut(Manifest, Origins) -> T,
) -> Result<List<T>, Error> {
    let list = run.render(selection, keep).map_err(|error| file.refuse(error))?;
    file.warn(&list.problems, &Stderr);
    if run.site().backends.is_empty() {
        file.warn_of_newest(arguments, run.site(), selection, &list.problems, &Stderr);
    }
    Ok(list)
}

/// The patch that makes the only pod of one that has nothing but a container `main`.
fn patch(pods: &[Pod]) -> Result<PodSpecPatch, Error> {
    let not_one = || {
        Error::unusable(format_args!(
            "-o patch takes one pod, and there are {}; choose one with --task",
            pods.len()
        ))
    };
    let [pod] = pods else { return Err(not_one()) };
    let metadata = &pod.metadata;
    let mut annotations = metadata.annotations.iter().flatten().map(|(key, _)| key.as_str());
    let has_metadata = metadata.labels.is_some()
        || annotations.any(|key| ![TASK_ANNOTATION, UNRESOLVED_ANNOTATION].contains(&key));
    let mut patch =
        PodSpecPatch::between(&json!({"containers": [{"name": "main"}]}), &json!(pod.spec))
            .ok_or_else(not_one)?;
    patch.loses_metadata = has_metadata;
    Ok(patch)
}
