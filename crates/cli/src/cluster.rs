//! A connection to a cluster, for commands that are otherwise synchronous.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use clap::Args;
use kfpod_cluster::{Cluster, ClusterError, ConnectOptions};
use tokio::runtime::Runtime;

use crate::messages::{Stop, unusable};

#[derive(Args)]
#[command(next_help_heading = "The cluster, chosen as with kubectl")]
pub(crate) struct ClusterFlags {
    /// The kubeconfig [default: $KUBECONFIG, or else ~/.kube/config]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,

    /// The kubeconfig's context [default: its current one]
    #[arg(long, value_name = "NAME")]
    context: Option<String>,

    /// The namespace in which the pipeline runs, also for a policy to match on [default: the context's]
    #[arg(short, long, value_parser = crate::arguments::namespace)]
    pub(crate) namespace: Option<String>,
}

pub(crate) struct Connection {
    cluster: Cluster,
    runtime: Runtime,
}

impl ClusterFlags {
    pub(crate) fn are_given(&self) -> bool {
        self.kubeconfig.is_some() || self.context.is_some()
    }

    pub(crate) fn connect(&self) -> Result<Connection, Stop> {
        let mut options = ConnectOptions::default();
        options.kubeconfig.clone_from(&self.kubeconfig);
        options.context.clone_from(&self.context);
        options.namespace.clone_from(&self.namespace);
        let runtime = Runtime::new().map_err(unusable)?;
        Ok(Connection {
            cluster: runtime.block_on(Cluster::connect(&options)).map_err(unusable)?,
            runtime,
        })
    }
}

impl Connection {
    pub(crate) fn namespace(&self) -> &str {
        self.cluster.namespace()
    }

    /// Waits for the answer, and then clears the line of [`progress`].
    pub(crate) fn ask<T>(
        &self,
        question: impl AsyncFnOnce(&Cluster) -> Result<T, ClusterError>,
    ) -> Result<T, Stop> {
        let answer = self.runtime.block_on(question(&self.cluster));
        progress("");
        answer.map_err(unusable)
    }
}

/// Shows how far the work has come, on one line of a terminal and nowhere else.
pub(crate) fn progress(status: impl Display) {
    if io::stderr().is_terminal() {
        _ = io::stderr().write_all(format!("\r\x1b[K{status}").as_bytes());
    }
}
