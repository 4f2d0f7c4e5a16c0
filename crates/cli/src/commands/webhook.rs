//! `kfpod webhook`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use clap::Args;
use kfpod_webhook::{Permission, UnknownPermission, WebhookOptions};
use kfpod_workspace::Error;

use crate::arguments::DefaultFlags;
use crate::daemon::{self, LogFlags};

const CONNECTION_THREADS: usize = 2;

#[derive(Args)]
#[command(
    after_help = "Example:\n  kfpod webhook --tls-cert tls.crt --tls-key tls.key --allow podAffinity,enabledSharedMemory"
)]
pub(crate) struct Webhook {
    /// Where to listen. `[::]` is every IPv6 and IPv4 address. Port 0 takes a free one, which the first log line names
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:8443")]
    listen: String,

    /// The certificate chain, in PEM. It is read again when it changes
    #[arg(long, value_name = "FILE")]
    tls_cert: PathBuf,

    /// Its private key, in PEM
    #[arg(long, value_name = "FILE")]
    tls_key: PathBuf,

    /// A site policy for every pod of a KFP run. It is read again when it changes
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,

    /// Change and deny nothing, and log what would be done
    #[arg(long)]
    audit: bool,

    #[arg(long, value_name = "FIELD", value_delimiter = ',', value_parser = permissions, help = allow_help())]
    allow: Vec<BTreeSet<Permission>>,

    #[command(flatten)]
    log: LogFlags,

    #[command(flatten)]
    defaults: DefaultFlags,
}

fn allow_help() -> String {
    let names: Vec<String> =
        WebhookOptions::default().allowed.iter().map(Permission::to_string).collect();
    format!(
        "The only fields that a task's config and extras may use, such as extras.runtimeClassName. `default` stands for the default list [default: {}]",
        names.join(", ")
    )
}

fn permissions(text: &str) -> Result<BTreeSet<Permission>, UnknownPermission> {
    Ok(if text.trim() == "default" {
        WebhookOptions::default().allowed
    } else {
        [text.parse()?].into()
    })
}

impl Webhook {
    pub(crate) fn run(self) -> Result<(), Error> {
        let mut options = WebhookOptions::default();
        options.defaults = self.defaults.options();
        if !self.allow.is_empty() {
            options.allowed = self.allow.into_iter().flatten().collect();
        }
        // For its messages. The server reads the file by itself.
        self.policy.as_deref().map(kfpod_workspace::read_policy).transpose()?;
        options.site_file = self.policy;
        options.audit = self.audit;
        daemon::run(&self.listen, &self.log, CONNECTION_THREADS, |listener, stop| {
            kfpod_webhook::serve(listener, &self.tls_cert, &self.tls_key, options, stop)
        })
    }
}
