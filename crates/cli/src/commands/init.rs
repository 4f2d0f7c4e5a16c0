//! `kfpod init`.

use clap::Args;
use kfpod_pipeline::Site;
use kfpod_workspace::{Error, NewProject};

use crate::output;

#[derive(Args)]
#[command(after_help = "Example:\n  kfpod init")]
pub(crate) struct Init {}

impl Init {
    pub(crate) fn run(self) -> Result<(), Error> {
        let written = NewProject::here()?.write(&Site::default())?;
        output::print(format!(
            "Wrote {}. State your release of KFP there, as `backend`.\n",
            written.join(" and ")
        ))
    }
}
