//! `kfpod serve`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use kfpod_grpc::{ServerOptions, Tls};
use kfpod_workspace::{Error, Input};

use crate::daemon::{self, LogFlags};

const CONNECTION_THREADS: usize = 4;

#[derive(Args)]
#[command(
    after_help = "Example:\n  kfpod serve --listen '[::]:50051' --tls-cert tls.crt --tls-key tls.key"
)]
pub(crate) struct Serve {
    /// Where to listen. `[::]` is every IPv6 and IPv4 address. Port 0 takes a free one, which the first log line names
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:50051")]
    listen: String,

    /// The largest request
    #[arg(long, value_name = "BYTES", default_value_t = ServerOptions::default().max_message_bytes)]
    max_message_bytes: usize,

    /// How many small calls run at once [default: the number of cores, plus one]
    #[arg(long, value_name = "N")]
    workers: Option<NonZeroUsize>,

    /// How many large calls run beside them. Each can take several hundred MiB
    #[arg(long, value_name = "N", default_value_t = ServerOptions::default().large_workers)]
    large_workers: NonZeroUsize,

    /// How many small calls may wait for a worker, and how many large ones
    #[arg(long, value_name = "N", default_value_t = ServerOptions::default().max_queued)]
    max_queued: usize,

    /// How long a call may take
    #[arg(long, value_name = "SECONDS", default_value_t = ServerOptions::default().deadline.as_secs(), value_parser = clap::value_parser!(u64).range(1..=86_400))]
    deadline: u64,

    /// The server's certificate chain, in PEM. It turns TLS on
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,

    /// Its private key, in PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,

    /// Admit only clients with a certificate from these authorities, in PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_client_ca: Option<PathBuf>,

    #[command(flatten)]
    log: LogFlags,
}

impl Serve {
    pub(crate) fn run(self) -> Result<(), Error> {
        let mut options = ServerOptions {
            max_message_bytes: self.max_message_bytes,
            workers: self.workers,
            large_workers: self.large_workers,
            max_queued: self.max_queued,
            deadline: Duration::from_secs(self.deadline),
            ..Default::default()
        };
        if let Some((certificate, key)) = self.tls_cert.zip(self.tls_key) {
            let tls = Tls::new(&Input::read(&certificate)?.bytes, &Input::read(&key)?.bytes);
            options.tls = Some(match self.tls_client_ca {
                Some(authorities) => tls.require_clients_of(&Input::read(&authorities)?.bytes),
                None => tls,
            });
        }
        daemon::run(&self.listen, &self.log, CONNECTION_THREADS, |listener, stop| {
            kfpod_grpc::serve(listener, options, stop)
        })
    }
}
