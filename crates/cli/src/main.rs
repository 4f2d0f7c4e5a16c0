//! The `kfpod` command: arguments, files and printing.

mod arguments;
mod cluster;
mod commands;
mod daemon;
mod input;
mod messages;
mod output;
mod pipeline_file;

use std::process::ExitCode;
use std::sync::LazyLock;

use clap::{CommandFactory, Parser, Subcommand};

static VERSION: LazyLock<String> = LazyLock::new(|| {
    format!("{} (KFP schema {})", env!("CARGO_PKG_VERSION"), kfpod_types::KFP_SCHEMA_VERSION)
});

/// Shows and checks the pods of Kubeflow Pipelines (KFP) tasks, with no cluster.
///
/// A file named `-` is standard input. The exit status is 0 when done, 1 when the input has errors,
/// and 2 for wrong usage or input that cannot be read.
#[derive(Parser)]
#[command(version = VERSION.as_str())]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Apply(commands::apply::Apply),
    Render(commands::render::Render),
    Check(commands::check::Check),
    Explain(commands::explain::Explain),
    Place(commands::place::Place),
    Set(commands::set::Set),
    Convert(commands::convert::Convert),
    Serve(commands::serve::Serve),
    Webhook(commands::webhook::Webhook),
    Completions(commands::completions::Completions),
}

fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Apply(command) => command.run(),
        Command::Render(command) => command.run(),
        Command::Check(command) => command.run(),
        Command::Explain(command) => command.run(),
        Command::Place(command) => command.run(),
        Command::Set(command) => command.run(),
        Command::Convert(command) => command.run(),
        Command::Serve(command) => command.run(),
        Command::Webhook(command) => command.run(),
        Command::Completions(command) => command.run(Cli::command()),
    };
    outcome.map_or_else(ExitCode::from, |()| ExitCode::SUCCESS)
}
