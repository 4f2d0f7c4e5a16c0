//! `kfpod schema`.

use clap::{Args, ValueEnum};
use kfpod_document::codec::json_schema;
use kfpod_types::KubernetesExecutorConfig;
use kfpod_types::kfpod::v1::{PodExtras, SitePolicy};
use kfpod_workspace::Error;

use crate::output;

#[derive(Args)]
#[command(after_help = "Example:\n  kfpod schema policy > policy.schema.json")]
pub(crate) struct Schema {
    /// The kind of file
    kind: Kind,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    /// A task's Kubernetes settings, for `apply` and `set`
    Config,
    /// The settings that KFP lacks, for `set --extras`
    Extras,
    /// A site policy
    Policy,
}

impl Schema {
    pub(crate) fn run(self) -> Result<(), Error> {
        let schema = match self.kind {
            Kind::Config => json_schema::<KubernetesExecutorConfig>(),
            Kind::Extras => json_schema::<PodExtras>(),
            Kind::Policy => json_schema::<SitePolicy>(),
        };
        output::print_json(&schema.map_err(Error::unusable)?)
    }
}
