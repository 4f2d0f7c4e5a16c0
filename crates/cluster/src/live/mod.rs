//! Questions to a real API server. None of them writes anything.

mod api_server;
mod causes;
mod check;
mod lists;
mod run;
mod site;
mod store;

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use kfpod_k8s::validate;
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};
use kube::{Client, Config};
use tokio::sync::Semaphore;

const FIRST_ANSWER: Duration = Duration::from_secs(5);
/// A dry run waits for admission webhooks, which may take 30 seconds.
const ANY_ANSWER: Duration = Duration::from_secs(35);
const REQUESTS_AT_ONCE: usize = 8;
const PAGE: u32 = 500;

/// Which cluster and namespace to use. What is unset follows kubectl: `KUBECONFIG`, then
/// `~/.kube/config`, then the pod's own service account.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ConnectOptions {
    /// A kubeconfig file.
    pub kubeconfig: Option<PathBuf>,
    /// A context of the kubeconfig.
    pub context: Option<String>,
    /// The namespace in which the pipeline runs.
    pub namespace: Option<String>,
}

/// The cluster could not be asked, or gave no usable answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ClusterError(String);

impl ClusterError {
    fn new(doing: impl fmt::Display, error: &kube::Error) -> Self {
        Self(format!("cannot {doing}: {}", causes::of_request(error)))
    }
}

/// A connection to an API server, for use on tokio. It has at most eight requests open at once.
///
/// ```no_run
/// # use kfpod_cluster::{Cluster, ConnectOptions};
/// # use kfpod_check::ClusterQuestions;
/// # fn start(run: kfpod_pipeline::Run) {
/// tokio::spawn(async move {
///     let cluster = Cluster::connect(&ConnectOptions::default()).await?;
///     cluster.answer(run.pipeline(), &ClusterQuestions::about(&run), &|_, _| {}).await
/// });
/// # }
/// ```
pub struct Cluster {
    client: Client,
    namespace: String,
    requests: Arc<Semaphore>,
}

impl Cluster {
    /// Fails within seconds if the server does not answer.
    pub async fn connect(options: &ConnectOptions) -> Result<Self, ClusterError> {
        let mut config = load(options)
            .await
            .map_err(|cause| ClusterError(format!("cannot use the kubeconfig: {cause}")))?;
        config.connect_timeout = Some(FIRST_ANSWER);
        config.read_timeout = Some(ANY_ANSWER);
        let namespace =
            options.namespace.clone().unwrap_or_else(|| config.default_namespace.clone());
        validate::dns_label(&namespace)
            .map_err(|violation| ClusterError(format!("the namespace {violation}")))?;

        let reach = format!("reach {}", causes::route(&config));
        let failed = |error| {
            ClusterError(format!("cannot {reach}: {}", causes::of_connection(&error, &config)))
        };
        let client = Client::try_from(config.clone()).map_err(failed)?;
        match tokio::time::timeout(FIRST_ANSWER, client.apiserver_version()).await {
            Err(_) => Err(ClusterError(format!("cannot {reach}: no answer in {FIRST_ANSWER:?}"))),
            Ok(Err(error)) if !is_status(&error, 403) => Err(failed(error)),
            Ok(_) => {
                Ok(Self { client, namespace, requests: Semaphore::new(REQUESTS_AT_ONCE).into() })
            }
        }
    }

    /// The same connection, for another namespace.
    pub fn in_namespace(&self, name: &str) -> Result<Self, validate::Violation> {
        let (client, requests) = (self.client.clone(), self.requests.clone());
        validate::dns_label(name).map(|()| Self { client, namespace: name.to_owned(), requests })
    }
}

async fn load(options: &ConnectOptions) -> Result<Config, String> {
    let file = options.kubeconfig.as_ref().map_or_else(usual_kubeconfig, Kubeconfig::read_from);
    let is_named = options.kubeconfig.is_some()
        || options.context.is_some()
        || std::env::var_os("KUBECONFIG").is_some();
    match file {
        Ok(file) => {
            let chosen =
                KubeConfigOptions { context: options.context.clone(), ..Default::default() };
            Config::from_custom_kubeconfig(file, &chosen).await.map_err(|error| error.to_string())
        }
        // A parser's message quotes the file, which holds credentials.
        Err(KubeconfigError::Parse(_)) => {
            Err("it is not valid YAML, or not a kubeconfig".to_owned())
        }
        Err(KubeconfigError::ReadConfig(cause, path)) if is_named => {
            Err(format!("{}: {cause}", path.display()))
        }
        Err(error) if is_named => Err(error.to_string()),
        Err(error) => Config::incluster().map_err(|_| error.to_string()),
    }
}

/// kubectl skips the files of `KUBECONFIG` that do not exist, and kube does not.
fn usual_kubeconfig() -> Result<Kubeconfig, KubeconfigError> {
    let listed = std::env::var_os("KUBECONFIG").unwrap_or_default();
    std::env::split_paths(&listed)
        .filter(|path| path.exists())
        .map(Kubeconfig::read_from)
        .reduce(|merged, next| merged?.merge(next?))
        .unwrap_or_else(Kubeconfig::read)
}

fn is_status(error: &kube::Error, code: u16) -> bool {
    matches!(error, kube::Error::Api(status) if status.code == code)
}

/// `None` if the user lacks the permission.
fn permitted<T>(
    answer: kube::Result<T>,
    doing: impl fmt::Display,
) -> Result<Option<T>, ClusterError> {
    match answer {
        Err(error) if !is_status(&error, 403) => Err(ClusterError::new(doing, &error)),
        answer => Ok(answer.ok()),
    }
}
