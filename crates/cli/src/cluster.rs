//! A connection to a cluster, for commands that are otherwise synchronous.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use clap::Args;
use kfpod_check::ClusterSite;
use kfpod_cluster::{Cluster, ClusterError, ConnectOptions};
use kfpod_pipeline::Site;
use kfpod_workspace::{Error, known_release};
use tokio::runtime::Runtime;

use crate::messages::Stderr;

#[derive(Args)]
#[command(next_help_heading = "The cluster, chosen as with kubectl")]
pub(crate) struct ClusterFlags {
    /// The kubeconfig [default: $KUBECONFIG, or else ~/.kube/config]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,

    /// The kubeconfig's context [default: its current one]
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
}

pub(crate) struct Connection {
    cluster: Cluster,
    runtime: Runtime,
}

impl ClusterFlags {
    pub(crate) fn are_given(&self) -> bool {
        self.kubeconfig.is_some() || self.context.is_some()
    }

    /// A site that has no namespace gets the context's.
    pub(crate) fn connect(&self, site: &mut Site) -> Result<Connection, Error> {
        let options = ConnectOptions {
            kubeconfig: self.kubeconfig.clone(),
            context: self.context.clone(),
            namespace: site.namespace.clone(),
        };
        let runtime = Runtime::new().map_err(Error::unusable)?;
        let cluster = runtime.block_on(Cluster::connect(&options)).map_err(Error::unusable)?;
        site.namespace = Some(cluster.namespace().to_owned());
        Ok(Connection { cluster, runtime })
    }
}

impl Connection {
    /// What the cluster says of the site.
    pub(crate) fn site(&self) -> Result<ClusterSite, Error> {
        self.ask(async |cluster| cluster.site().await)
    }

    /// The same for a check, which needs a release that kfpod knows, and the object store.
    pub(crate) fn site_with_store(&self) -> Result<ClusterSite, Error> {
        let mut found = self.site()?;
        found.site.backends.iter_mut().for_each(|own| *own = known_release(*own, &Stderr));
        self.ask(async |cluster| cluster.add_store(&mut found).await)?;
        Ok(found)
    }

    /// Waits for the answer, and then clears the line of [`progress`].
    pub(crate) fn ask<T>(
        &self,
        question: impl AsyncFnOnce(&Cluster) -> Result<T, ClusterError>,
    ) -> Result<T, Error> {
        let answer = self.runtime.block_on(question(&self.cluster));
        progress("");
        answer.map_err(Error::unusable)
    }
}

/// Shows how far the work has come, on one line of a terminal and nowhere else.
pub(crate) fn progress(status: impl Display) {
    if io::stderr().is_terminal() {
        _ = io::stderr().write_all(format!("\r\x1b[K{status}").as_bytes());
    }
}
