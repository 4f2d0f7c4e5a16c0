//! `kfpod schema`.

use clap::{Args, ValueEnum};
use kfpod_types::KubernetesExecutorConfig;
use kfpod_types::codec::json_schema;
use kfpod_types::kfpod::v1::{PodExtras, SitePolicy};

use crate::messages::{Stop, unusable};
use crate::output;

#[derive(Args)]
#[command(after_help = "Example:\n  kfpod schema policy > policy.schema.json")]
pub(crate) struct Schema {
    /// The kind of file
    file: File,
}

#[derive(Clone, Copy, ValueEnum)]
enum File {
    /// A task's Kubernetes settings, for `apply` and `set`
    Config,
    /// The settings that KFP lacks, for `set --extras`
    Extras,
    /// A site policy
    Policy,
}

impl Schema {
    pub(crate) fn run(self) -> Result<(), Stop> {
        let schema = match self.file {
            File::Config => json_schema::<KubernetesExecutorConfig>(),
            File::Extras => json_schema::<PodExtras>(),
            File::Policy => json_schema::<SitePolicy>(),
        };
        output::print_json(&schema.map_err(unusable)?)
    }
}
