//! `kfpod needs`.

use std::path::PathBuf;

use clap::Args;
use kfpod_workspace::{Error, PipelineFile};
use serde_json::json;

use crate::arguments::{SiteFlags, ValueFlags, newest_unless_stated};
use crate::messages::Stderr;
use crate::output::{self, Format};

#[derive(Args)]
#[command(after_help = "Example:\n  kfpod needs pipeline.yaml -p secret=lake-prod")]
pub(crate) struct Needs {
    /// The compiled pipeline, or FILE.py[:NAME], FILE.ipynb or -m MODULE to compile
    pipeline: PathBuf,

    /// How to print the answer
    #[arg(long, default_value = "human")]
    format: Format,

    #[command(flatten)]
    values: ValueFlags,

    #[command(flatten)]
    site: SiteFlags,
}

impl Needs {
    pub(crate) fn run(self) -> Result<(), Error> {
        let (project, site) = self.site.resolve()?;
        let needs = self.format.answer(json!(kfpod_pipeline::Needs::default()), || {
            let file = PipelineFile::read(&self.pipeline, &Stderr)?;
            let run = file
                .compose(&self.values.resolve(&project)?.arguments, &newest_unless_stated(&site))?;
            run.needs().map_err(|error| file.refuse(error))
        })?;
        match self.format {
            Format::Human => output::print(&needs),
            Format::Json => output::print_json(&needs),
        }
    }
}
