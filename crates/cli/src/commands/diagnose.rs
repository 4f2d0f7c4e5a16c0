//! `kfpod diagnose`.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use kfpod_diagnose::{Diagnosis, RunObjects};
use kfpod_driver::Severity;
use kfpod_k8s::validate;
use kfpod_workspace::{AuthorsFile, Error, ErrorKind, Project, read_run, save_run};
use serde_json::json;

use crate::arguments::namespace;
use crate::cluster::ClusterFlags;
use crate::messages::{Stderr, already_told, say};
use crate::output::{self, Format};

#[derive(Args)]
#[command(
    after_help = "Example:\n  kfpod diagnose 7e95a810-0f57-4fb1-a8fa-914f0cce81f7 -n team-a --pipeline flow.py\n  kfpod diagnose training-x4sxg --save ticket\n  kfpod diagnose ticket"
)]
pub(crate) struct Diagnose {
    /// A run's id or its Workflow's name, to ask the cluster; or a folder or a file of saved objects
    #[arg(value_name = "RUN|DIR|FILE")]
    subject: PathBuf,

    /// The run's namespace [default: the project's, or else the context's]
    #[arg(short, long, value_parser = namespace)]
    namespace: Option<String>,

    /// The id or the Workflow of the run, where the saved objects hold several
    #[arg(long, value_name = "RUN")]
    run: Option<String>,

    /// The run's pipeline, as FILE.py[:NAME], FILE.ipynb or a compiled file, to get each cause's line in it
    #[arg(long, value_name = "FILE")]
    pipeline: Option<PathBuf>,

    /// Also write what was read to this new folder, with credentials masked
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,

    /// How to print the answer
    #[arg(long, default_value = "human")]
    format: DiagnosisFormat,

    #[command(flatten)]
    cluster: ClusterFlags,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum DiagnosisFormat {
    /// For people
    Human,
    /// One JSON document
    Json,
    /// One page that loads nothing, with the pipeline's picture and the causes marked
    Html,
}

impl Diagnose {
    pub(crate) fn run(self) -> Result<(), Error> {
        let format =
            if self.format == DiagnosisFormat::Json { Format::Json } else { Format::Human };
        let empty = json!({"run": null, "causes": []});
        // Status 1 means that there is a cause.
        let (run, diagnosis) =
            format.answer(empty, || self.diagnosis().map_err(Error::into_unusable))?;
        match self.format {
            DiagnosisFormat::Human => output::print(&diagnosis)?,
            DiagnosisFormat::Json => output::print_json(&diagnosis)?,
            DiagnosisFormat::Html => {
                diagnosis.unread.iter().for_each(|text| say(Severity::Note, text));
                let refuse =
                    |error| Error::unusable(format_args!("{error}; leave out --format html"));
                output::print_data(diagnosis.html(&run).map_err(refuse)?)?
            }
        }
        if diagnosis.causes.is_empty() { Ok(()) } else { Err(already_told(ErrorKind::Invalid)) }
    }

    fn diagnosis(&self) -> Result<(RunObjects, Diagnosis), Error> {
        let run = self.read()?;
        let file =
            self.pipeline.as_deref().map(|path| AuthorsFile::read(path, &Stderr)).transpose()?;
        if let Some(folder) = &self.save {
            save_run(&run, folder)?;
            say(
                Severity::Note,
                format_args!(
                    "saved in {}; it holds the pipeline's code, its parameters and the ends of logs, so read it before you share it",
                    folder.display()
                ),
            );
        }
        let mut diagnosis = kfpod_cluster::diagnose(&run);
        if let Some(file) = file {
            diagnosis.causes.iter_mut().for_each(|cause| file.locate(cause));
        }
        Ok((run, diagnosis))
    }

    fn read(&self) -> Result<RunObjects, Error> {
        let asks_cluster = self.namespace.is_some() || self.cluster.are_given();
        // KFP puts no dot in an id or a Workflow's name, so `run.json` is a file even if it is missing.
        let is_name = |name: &&str| {
            validate::dns_label(name).is_ok() && (asks_cluster || !Path::new(name).exists())
        };
        let Some(name) = self.subject.to_str().filter(is_name) else {
            if asks_cluster {
                return Err(Error::unusable(format_args!(
                    "{} is no run's id and no Workflow's name, and saved objects take no --namespace, --kubeconfig or --context",
                    self.subject.display()
                )));
            }
            return read_run(&self.subject, self.run.as_deref());
        };
        if self.run.is_some() {
            return Err(Error::unusable(format_args!(
                "--run chooses among saved objects, and there is no file or folder {name}"
            )));
        }
        let project = Project::discover()?;
        let namespace = self.namespace.as_deref().or(project.namespace()).map(str::to_owned);
        self.cluster.connect(namespace)?.ask(async |cluster| cluster.run(name).await)
    }
}
