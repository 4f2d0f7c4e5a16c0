//! `kfpod webhook`.

use std::path::PathBuf;

use clap::Args;
use kfpod_webhook::{Permission, Policy};

use crate::arguments::DefaultFlags;
use crate::daemon::{self, LogFlags};
use crate::messages::Stop;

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

    #[arg(long, value_name = "FIELD", value_delimiter = ',', help = allow_help())]
    allow: Vec<Permission>,

    #[command(flatten)]
    log: LogFlags,

    #[command(flatten)]
    defaults: DefaultFlags,
}

fn allow_help() -> String {
    let names: Vec<String> = Policy::default().allowed.iter().map(Permission::to_string).collect();
    format!("The only fields that a config may use [default: {}]", names.join(", "))
}

impl Webhook {
    pub(crate) fn run(self) -> Result<(), Stop> {
        let mut policy = Policy::default();
        policy.defaults = self.defaults.options();
        if !self.allow.is_empty() {
            policy.allowed = self.allow.into_iter().collect();
        }
        daemon::run(&self.listen, &self.log, CONNECTION_THREADS, |listener, stop| {
            kfpod_webhook::serve(listener, &self.tls_cert, &self.tls_key, policy, stop)
        })
    }
}
