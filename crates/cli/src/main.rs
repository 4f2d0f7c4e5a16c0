//! The `kfpod` command: arguments and printing.

mod arguments;
mod cluster;
mod commands;
mod daemon;
mod messages;
mod origins;
mod output;

use std::process::ExitCode;
use std::sync::LazyLock;

use clap::{CommandFactory, Parser, Subcommand};

// docs/performance.md has what it gains and what it costs.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

static VERSION: LazyLock<String> = LazyLock::new(|| {
    format!("{} (KFP schema {})", env!("CARGO_PKG_VERSION"), kfpod_types::KFP_SCHEMA_VERSION)
});

/// Checks a Kubeflow pipeline before it runs, fixes what KFP would get wrong, and diagnoses a failed run.
///
/// A file named `-` is standard input. The exit status is 0 when done, 1 when the input has errors,
/// and 2 for wrong usage or input that cannot be read.
#[derive(Parser)]
#[command(version = VERSION.as_str())]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

// Only the chosen command's flags are built.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Write a kfpod.toml, which says where the project's pipelines run
    Init(commands::init::Init),
    /// Apply a task's Kubernetes settings to a pod
    Apply(commands::apply::Apply),
    /// Show the pod of every task of a pipeline
    Render(commands::render::Render),
    /// Say which tasks will fail or lose a setting on a stock KFP cluster
    Check(commands::check::Check),
    /// Rewrite a pipeline so that your release of KFP runs it as it was meant
    Fix(commands::fix::Fix),
    /// Say what a rule of `kfpod check` finds, and how to fix it
    Explain(commands::explain::Explain),
    /// Say which nodes can take each task's pod, and why the others cannot
    Place(commands::place::PlacePods),
    /// Say why a run failed or is stuck
    Diagnose(commands::diagnose::Diagnose),
    /// Show what another pipeline, release of KFP or policy does to the pods
    Diff(commands::diff::Diff),
    /// List the objects and images that a run needs, and its peak of each resource
    Needs(commands::needs::Needs),
    /// Draw a pipeline with its findings, as SVG, HTML, Mermaid or JSON
    Graph(commands::graph::Graph),
    /// Add Kubernetes settings to the tasks of a compiled pipeline
    Set(commands::set::Set),
    /// Rewrite a message of the KFP protos in another encoding
    Convert(commands::convert::Convert),
    /// Serve apply, render, check, set, fix, diff and needs over gRPC
    Serve(commands::serve::Serve),
    /// Serve an admission webhook that applies a site policy, and the settings that tasks hand to it
    Webhook(commands::webhook::Webhook),
    /// Print a JSON Schema, with which an editor completes and checks a config, extras or a policy
    Schema(commands::schema::Schema),
    /// Print a shell's completion script
    Completions(commands::completions::Completions),
}

fn main() -> ExitCode {
    let cli = Cli::try_parse_from(arguments::with_modules_as_paths(std::env::args_os()))
        .unwrap_or_else(|error| messages::exit_with_usage(&error));
    let outcome = match cli.command {
        Command::Init(command) => command.run(),
        Command::Apply(command) => command.run(),
        Command::Render(command) => command.run(),
        Command::Check(command) => command.run(),
        Command::Fix(command) => command.run(),
        Command::Explain(command) => command.run(),
        Command::Place(command) => command.run(),
        Command::Diagnose(command) => command.run(),
        Command::Diff(command) => command.run(),
        Command::Needs(command) => command.run(),
        Command::Graph(command) => command.run(),
        Command::Set(command) => command.run(),
        Command::Convert(command) => command.run(),
        Command::Serve(command) => command.run(),
        Command::Webhook(command) => command.run(),
        Command::Schema(command) => command.run(),
        Command::Completions(command) => command.run(Cli::command()),
    };
    outcome.map_or_else(|error| messages::exit_with(&error), |()| ExitCode::SUCCESS)
}
