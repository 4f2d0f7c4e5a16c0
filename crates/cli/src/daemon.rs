//! What the commands that keep running have in common: a listener, logs and signals.

mod listener;

use std::io::{self, Write};
use std::net::TcpListener;
use std::pin::Pin;

use clap::{Args, ValueEnum};
use kfpod_document::in_quotes;
use kfpod_workspace::Error;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

pub(crate) type StopSignal = Pin<Box<dyn Future<Output = ()> + Send>>;

#[derive(Args)]
pub(crate) struct LogFlags {
    /// The least severe events to log. They go to standard error, as lines of JSON
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    log: Level,
}

#[derive(Clone, Copy, ValueEnum)]
enum Level {
    Info,
    Warn,
    Off,
}

/// Standard error, for whole lines of JSON. JSON's own escapes leave direction characters raw.
struct EscapedLog;

impl Write for EscapedLog {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        io::stderr().write_all(in_quotes(&String::from_utf8_lossy(line)).as_bytes())?;
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Runs a server until SIGTERM or Ctrl-C.
///
/// At most `max_threads` serve connections. An allocator keeps freed buffers for each thread, so a
/// thread for each core would make the memory depend on the host.
pub(crate) fn run<F>(
    address: &str,
    flags: &LogFlags,
    max_threads: usize,
    serve: impl FnOnce(TcpListener, StopSignal) -> F,
) -> Result<(), Error>
where
    F: Future<Output = io::Result<()>>,
{
    let listener = listener::bind(address)
        .map_err(|error| Error::unusable(format_args!("cannot listen on {address}: {error}")))?;
    let level = match flags.log {
        Level::Info => LevelFilter::INFO,
        Level::Warn => LevelFilter::WARN,
        Level::Off => LevelFilter::OFF,
    };
    // Only kfpod's own events: a library's may quote a request.
    let own = Targets::new().with_target("kfpod", level);
    let lines = tracing_subscriber::fmt::layer()
        .json()
        .flatten_event(true)
        .log_internal_errors(false)
        .with_writer(|| EscapedLog);
    tracing_subscriber::registry().with(lines).with(own).try_init().map_err(Error::unusable)?;

    let threads =
        std::thread::available_parallelism().map_or(1, |cores| cores.get().min(max_threads));
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(threads)
        .enable_all()
        .build()
        .map_err(Error::unusable)?;
    let served = runtime.block_on(async { serve(listener, stop_signal()?).await });
    // Work that outlived the grace period is not waited for.
    runtime.shutdown_background();
    served.map_err(Error::unusable)
}

/// The handlers are in place when this returns, so that no signal after the first log line is missed.
#[cfg(unix)]
fn stop_signal() -> io::Result<StopSignal> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(Box::pin(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    }))
}

#[cfg(not(unix))]
fn stop_signal() -> io::Result<StopSignal> {
    Ok(Box::pin(async { _ = tokio::signal::ctrl_c().await }))
}
