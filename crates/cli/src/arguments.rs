//! Flags that several commands share.

use std::path::{Path, PathBuf};

use clap::Args;
use kfpod_document::{Fault, Node};
use kfpod_driver::{Options, Severity};
use kfpod_k8s::validate::{self, Violation};
use kfpod_pipeline::{Argument, Arguments, SitePolicy};
use kfpod_stock::{Release, UnknownRelease};

use crate::input::Input;
use crate::messages::{Stop, say};
use crate::project::Params;

#[derive(Args)]
#[command(next_help_heading = "Values")]
pub(crate) struct ValueFlags {
    /// A pipeline input's value. It beats --params
    #[arg(short = 'p', long = "param", value_name = "NAME=VALUE", value_parser = assignment)]
    inputs: Vec<(String, String)>,

    /// Pipeline inputs, as YAML or JSON: {name: value}
    #[arg(long, value_name = "FILE")]
    params: Option<PathBuf>,

    /// A task's output. It beats --task-outputs
    #[arg(long = "task-output", value_name = "TASK.KEY=VALUE", value_parser = task_output)]
    outputs: Vec<(String, String, String)>,

    /// Tasks' outputs, as YAML or JSON: {task path: {key: value}}
    #[arg(long, value_name = "FILE")]
    task_outputs: Option<PathBuf>,

    /// What the project's settings have in the place of `--params`.
    #[arg(skip)]
    pub(crate) of_project: Option<Params>,
}

/// A value as the user gave it.
pub(crate) enum Given<'a> {
    Flag(&'a str),
    File(&'a Node),
}

/// What a value is for.
pub(crate) enum Target<'a> {
    Input(&'a str),
    Output { task: &'a str, key: &'a str },
}

impl ValueFlags {
    /// The values, for a pipeline to read by its declared types.
    pub(crate) fn arguments(&self) -> Result<Arguments, Stop> {
        let mut arguments = Arguments::default();
        match self.of_project.as_ref().filter(|_| self.params.is_none()) {
            None => {}
            Some(Params::Table(values)) => values
                .iter()
                .for_each(|(name, value)| arguments.set_fallback_input(name, value.clone())),
            Some(Params::File(path)) => {
                let file = Input::read(path)?;
                for (name, value) in entries(&file, "{name: value}")? {
                    given(&file, name, value);
                    arguments.set_fallback_input(name, value);
                }
            }
        }
        self.read(|target, given| {
            let value = match given {
                Given::Flag(text) => Argument::text(text),
                Given::File(node) => node.into(),
            };
            match target {
                Target::Input(name) => arguments.set_input(name, value),
                Target::Output { task, key } => arguments.set_task_output(task, key, value),
            }
        })?;
        Ok(arguments)
    }

    pub(crate) fn are_given(&self) -> bool {
        !self.inputs.is_empty()
            || !self.outputs.is_empty()
            || self.params.is_some()
            || self.task_outputs.is_some()
    }

    /// What gave the input its value.
    pub(crate) fn source_of(&self, input: &str) -> String {
        match &self.params {
            _ if self.inputs.iter().any(|(name, _)| name == input) => "-p".to_owned(),
            Some(file) => format!("--params {}", file.display()),
            None if self.of_project.is_some() => "the project's params".to_owned(),
            None => "the run's parameters".to_owned(),
        }
    }

    /// Hands over every value, those from flags last.
    pub(crate) fn read(&self, mut take: impl FnMut(Target, Given)) -> Result<(), Stop> {
        if let Some(path) = &self.params {
            let file = Input::read(path)?;
            for (name, value) in entries(&file, "{name: value}")? {
                take(Target::Input(name), given(&file, name, value));
            }
        }
        if let Some(path) = &self.task_outputs {
            const SHAPE: &str = "{task path: {key: value}}";
            let file = Input::read(path)?;
            for (task, outputs) in entries(&file, SHAPE)? {
                for (key, value) in
                    outputs.entries().ok_or_else(|| wrong_shape(&file, outputs, SHAPE))?
                {
                    take(Target::Output { task, key }, given(&file, key, value));
                }
            }
        }
        self.inputs.iter().for_each(|(name, value)| take(Target::Input(name), Given::Flag(value)));
        self.outputs
            .iter()
            .for_each(|(task, key, value)| take(Target::Output { task, key }, Given::Flag(value)));
        Ok(())
    }
}

/// The entries of the one map that the file holds.
fn entries<'a>(file: &'a Input, shape: &str) -> Result<Vec<(&'a str, &'a Node)>, Stop> {
    match file.documents()? {
        [] => Ok(Vec::new()),
        [document] => {
            document.entries().map(Vec::from_iter).ok_or_else(|| wrong_shape(file, document, shape))
        }
        [_, second, ..] => Err(wrong_shape(file, second, shape)),
    }
}

fn wrong_shape(file: &Input, node: &Node, shape: &str) -> Stop {
    file.refuse(Fault::new(format!("expected one map of the form {shape}")).at(node.span()))
}

/// A name with nothing after it is null in YAML, but its author may have meant the default or `''`.
fn given<'a>(file: &Input, name: &str, value: &'a Node) -> Given<'a> {
    if value.is_blank() {
        let place = file.place(Some(value.span()));
        let help = "write null if that is meant, or else give a value or remove the line";
        say(
            Severity::Warning,
            format_args!("{place}: {name:?} has no value, and is read as null; {help}"),
        );
    }
    Given::File(value)
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text
        .split_once('=')
        .filter(|(name, _)| !name.is_empty())
        .ok_or("expected a name, '=' and a value")?;
    Ok((name.to_owned(), value.to_owned()))
}

fn task_output(text: &str) -> Result<(String, String, String), &'static str> {
    let (name, value) = assignment(text)?;
    let (task, key) =
        name.split_once('.').ok_or("expected TASK.KEY before '=', as in train.Output=…")?;
    Ok((task.to_owned(), key.to_owned(), value))
}

#[derive(Args)]
#[command(next_help_heading = "The operator's defaults, which a config cannot override")]
pub(crate) struct DefaultFlags {
    /// The containers' user id
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(i32).range(0..))]
    default_run_as_user: Option<i32>,

    /// The containers' group id
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(i32).range(0..))]
    default_run_as_group: Option<i32>,

    /// Whether the containers must not run as root
    #[arg(long, value_name = "BOOL")]
    default_run_as_non_root: Option<bool>,

    /// Whether the pod shares its node's user namespace
    #[arg(long, value_name = "BOOL")]
    default_host_users: Option<bool>,
}

impl DefaultFlags {
    pub(crate) fn options(&self) -> Options {
        let mut options = Options::default();
        options.run_as_user = self.default_run_as_user.map(i64::from);
        options.run_as_group = self.default_run_as_group.map(i64::from);
        options.run_as_non_root = self.default_run_as_non_root;
        options.host_users = self.default_host_users;
        options
    }
}

/// Reads `--policy`. Any fault is exit 2, since it is none of the pipeline's.
pub(crate) fn policy(path: Option<&Path>) -> Result<Option<SitePolicy>, Stop> {
    let Some(file) = path.map(Input::read).transpose()? else { return Ok(None) };
    let policy = SitePolicy::read(&file.name, &file.bytes);
    policy.map(Some).map_err(|faults| file.refuse(faults).max(Stop::Unusable))
}

/// Reads `--namespace`.
pub(crate) fn namespace(text: &str) -> Result<String, Violation> {
    validate::dns_label(text).map(|()| text.to_owned())
}

/// Reads `--backend`, and warns of a number that no release has yet.
pub(crate) fn backend(text: &str) -> Result<Release, UnknownRelease> {
    let release: Release = text.parse()?;
    release.remark().inspect(|remark| say(Severity::Warning, remark));
    Ok(if release > Release::default() { release.known() } else { release })
}
