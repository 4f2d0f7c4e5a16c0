//! `kfpod init`.

use clap::Args;
use kfpod_check::Unread;
use kfpod_driver::Severity;
use kfpod_pipeline::Site;
use kfpod_workspace::{Error, NewProject};

use crate::arguments::namespace;
use crate::cluster::ClusterFlags;
use crate::messages::say;
use crate::output;

#[derive(Args)]
#[command(after_help = "Example:\n  kfpod init --cluster -n team-vision")]
pub(crate) struct Init {
    /// Read the release, the operator's defaults and the LimitRanges from a cluster
    #[arg(long)]
    cluster: bool,

    /// The namespace in which the pipelines run [default: with a cluster, the context's]
    #[arg(short, long, value_parser = namespace)]
    namespace: Option<String>,

    #[command(flatten)]
    connection: ClusterFlags,
}

impl Init {
    pub(crate) fn run(self) -> Result<(), Error> {
        if !self.cluster && self.connection.are_given() {
            return Err(Error::unusable("the flags for the cluster need --cluster"));
        }
        let project = NewProject::here()?;
        let site = if self.cluster {
            self.read_cluster()?
        } else {
            Site { namespace: self.namespace, ..Site::default() }
        };
        let written = project.write(&site)?.join(" and ");
        output::print(match site.backend() {
            Some(release) => format!("Wrote {written}, with the backend {}.\n", release.name()),
            None => format!("Wrote {written}. State your release of KFP there, as `backend`.\n"),
        })
    }

    /// Fails unless it finds exactly one API server. Anything else that is missing is a warning.
    fn read_cluster(&self) -> Result<Site, Error> {
        let found = self
            .connection
            .connect(self.namespace.clone())?
            .ask(async |cluster| cluster.site().await)?;
        let reason = found.why_no_release();
        if found.servers.len() != 1 {
            return Err(Error::unusable(format_args!(
                "{}; choose another namespace or context, or run `kfpod init` without --cluster",
                reason.unwrap_or_else(|| Unread::ApiServer.to_string())
            )));
        }
        let gaps = found.unread.iter().map(Unread::to_string);
        reason.into_iter().chain(gaps).for_each(|gap| say(Severity::Warning, gap));
        Ok(found.site)
    }
}
