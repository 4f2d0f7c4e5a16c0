//! A connection to a cluster, for commands that are otherwise synchronous.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use kfpod_cluster::{Cluster, ClusterError, ConnectOptions};
use kfpod_workspace::Error;
use tokio::runtime::Runtime;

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
    runtime: Arc<Runtime>,
}

impl ClusterFlags {
    pub(crate) fn are_given(&self) -> bool {
        self.kubeconfig.is_some() || self.context.is_some()
    }

    /// Without a namespace, it is to the context's.
    pub(crate) fn connect(&self, namespace: Option<String>) -> Result<Connection, Error> {
        let options = ConnectOptions {
            kubeconfig: self.kubeconfig.clone(),
            context: self.context.clone(),
            namespace,
        };
        let runtime = Runtime::new().map_err(Error::unusable)?;
        let cluster = runtime.block_on(Cluster::connect(&options)).map_err(Error::unusable)?;
        Ok(Connection { cluster, runtime: runtime.into() })
    }
}

impl Connection {
    pub(crate) fn namespace(&self) -> &str {
        self.cluster.namespace()
    }

    pub(crate) fn in_namespace(&self, name: &str) -> Result<Self, Error> {
        let cluster = self.cluster.in_namespace(name);
        let cluster =
            cluster.map_err(|error| Error::unusable(format_args!("the namespace {error}")))?;
        Ok(Self { cluster, runtime: self.runtime.clone() })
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
