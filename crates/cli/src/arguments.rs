//! Flags that several commands share.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Args;
use kfpod_driver::{Options, Severity};
use kfpod_k8s::validate::{self, Violation};
use kfpod_pipeline::{Site, WorkspaceDefaults};
use kfpod_stock::Release;
use kfpod_workspace::{Error, Project, PythonFile, RunValues, SiteOverrides, Values};

use crate::messages::{Stderr, say};

/// Makes each `-m MODULE` one positional argument. A flag of clap's would lose its place among the
/// others, which tells the old side of `diff old.yaml -m flows.daily` from the new one.
pub(crate) fn with_modules_as_paths(given: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let (mut given, mut arguments) = (given.peekable(), Vec::new());
    while let Some(argument) = given.next_if(|argument| argument != "--") {
        let module =
            given.next_if(|next| argument == "-m" && !next.to_string_lossy().starts_with('-'));
        arguments.push(
            module.map_or(argument, |name| {
                PythonFile::module_argument(&name.to_string_lossy()).into()
            }),
        );
    }
    arguments.extend(given);
    arguments
}

#[derive(Args)]
#[command(next_help_heading = "The site, where a flag beats the project's settings")]
pub(crate) struct SiteFlags {
    /// The release of KFP that runs the pipeline, or a distribution such as kubeflow-1.10. check and fix take several, as in 2.5.0,2.16.1
    #[arg(long, value_name = "VERSION", value_delimiter = ',')]
    pub(crate) backend: Vec<Release>,

    /// A site policy
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,

    /// The namespace in which the pipeline runs [default: the run's own, or else with a cluster the context's]
    #[arg(short, long, value_parser = namespace)]
    namespace: Option<String>,

    /// The run's service account
    #[arg(long, value_name = "NAME", value_parser = object_name)]
    service_account: Option<String>,

    /// The namespace's LimitRanges, as `kubectl get limitranges` prints them in JSON or YAML
    #[arg(long, value_name = "FILE")]
    limit_range: Option<PathBuf>,

    /// The access modes that KFP's API server gives a workspace by default
    #[arg(long, value_name = "MODE", value_delimiter = ',', value_parser = access_mode)]
    workspace_access_modes: Option<Vec<String>>,

    /// The storage class that it gives a workspace by default
    #[arg(long, value_name = "NAME", value_parser = object_name)]
    workspace_storage_class: Option<String>,

    /// The settings [default: the nearest kfpod.toml, or pyproject.toml with [tool.kfpod], from the working folder up]
    #[arg(long = "config", value_name = "FILE")]
    settings_file: Option<PathBuf>,

    /// Read no settings
    #[arg(long, conflicts_with = "settings_file")]
    no_config: bool,

    #[command(flatten)]
    defaults: DefaultFlags,
}

impl SiteFlags {
    pub(crate) fn project(&self) -> Result<Project, Error> {
        match &self.settings_file {
            Some(path) => Project::open(path),
            None if self.no_config => Ok(Project::default()),
            None => Project::discover(),
        }
    }

    pub(crate) fn overrides(&self) -> SiteOverrides {
        SiteOverrides {
            backends: self.backend.clone(),
            policy: self.policy.clone(),
            without_project_policy: false,
            namespace: self.namespace.clone(),
            defaults: self.defaults.options(),
            workspace: WorkspaceDefaults {
                access_modes: self.workspace_access_modes.clone(),
                storage_class: self.workspace_storage_class.clone(),
            },
            service_account: self.service_account.clone(),
            limit_range: self.limit_range.clone(),
        }
    }

    pub(crate) fn resolve(&self) -> Result<(Project, Site), Error> {
        let project = self.project()?;
        let site = self.overrides().resolve(&project, &Stderr)?;
        Ok((project, site))
    }
}

/// The site with one release, for the commands that show the pods of one.
pub(crate) fn newest_unless_stated(site: &Site) -> Site {
    if site.backends.is_empty() {
        say(
            Severity::Note,
            format_args!(
                "this is for KFP {}; state your release with --backend, or keep it with `kfpod init`",
                Release::default()
            ),
        );
    }
    site.or_newest()
}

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
}

impl ValueFlags {
    pub(crate) fn given(&self) -> Values {
        Values {
            inputs: self.inputs.clone(),
            params: self.params.clone(),
            outputs: self.outputs.clone(),
            task_outputs: self.task_outputs.clone(),
        }
    }

    pub(crate) fn resolve(&self, project: &Project) -> Result<RunValues, Error> {
        self.given().resolve(project, &Stderr)
    }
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

pub(crate) fn namespace(text: &str) -> Result<String, Violation> {
    validate::dns_label(text).map(|()| text.to_owned())
}

fn object_name(text: &str) -> Result<String, Violation> {
    validate::object_name(text).map(|()| text.to_owned())
}

fn access_mode(text: &str) -> Result<String, Violation> {
    validate::access_modes(&[text.to_owned()]).map(|()| text.to_owned())
}
