//! `kfpod apply`.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use clap::Args;
use kfpod_document::Node;
use kfpod_driver::{Code, Diagnostic, Parameters, Resolved, Settings, Values, manifest_of};
use kfpod_k8s::manifest::PodSpecPatch;
use kfpod_types::{FieldPath, Segment};
use kfpod_workspace::{Error, ErrorKind, FilePosition, Given, Input, Target};
use serde_json::Value;

use crate::arguments::{DefaultFlags, ValueFlags};
use crate::messages::{Stderr, already_told, tell};
use crate::output::{self, PodFormat};

#[derive(Args)]
#[command(after_help = "Example:\n  kfpod apply config.binpb pod.yaml -p secret=lake-login")]
pub(crate) struct Apply {
    /// A KubernetesExecutorConfig, as binary protobuf, JSON, YAML or text format
    config: PathBuf,

    /// A PodSpec, a Pod, or manifests with pod templates, as YAML or JSON [default: standard input]
    pod: Option<PathBuf>,

    /// The container to change [default: main, or else the first]
    #[arg(long, value_name = "NAME")]
    container: Option<String>,

    /// What to print
    #[arg(short, long, value_name = "FORMAT", default_value = "yaml")]
    output: PodFormat,

    #[command(flatten)]
    values: ValueFlags,

    #[command(flatten)]
    defaults: DefaultFlags,
}

impl Apply {
    pub(crate) fn run(self) -> Result<(), Error> {
        if self.pod.is_none() && io::stdin().is_terminal() {
            return Err(Error::unusable(
                "no pod was given: name a file after the config, or pipe one in",
            ));
        }
        let config_file = Input::read(&self.config)?;
        let pod_file = Input::read(self.pod.as_deref().unwrap_or(Path::new("-")))?;
        // All three are read before any stops the command, so that one run shows every file's faults.
        let (config, documents, values) = match (
            config_file.config(&Stderr),
            pod_file.documents(),
            GivenValues::read(&self.values),
        ) {
            (Ok(config), Ok(documents), Ok(values)) => (config, documents, values),
            (config, documents, values) => {
                let mut all = None;
                for error in [config.err(), documents.err(), values.err()].into_iter().flatten() {
                    error.add_to(&mut all);
                }
                return all.map_or(Ok(()), Err);
            }
        };

        let mut options = self.defaults.options();
        options.container = self.container;
        let before = match documents {
            [document] => document.to_json(),
            stream => stream.iter().map(Node::to_json).collect(),
        };
        let mut after = before.clone();
        let outcome = Settings::resolve(config, &values).apply_json(&mut after, &options);
        for diagnostic in outcome.as_ref().unwrap_or_else(|refusal| &refusal.diagnostics) {
            let at = position(diagnostic, &config_file, &pod_file, documents);
            tell(at.message(diagnostic.severity, diagnostic));
        }
        outcome.map_err(|_| already_told(ErrorKind::Invalid))?;

        match (self.output, after) {
            (PodFormat::Patch, after) => {
                let patch = PodSpecPatch::between(&before, &after);
                output::print_patch(&patch.ok_or_else(|| {
                    Error::unusable(format_args!(
                        "{}: -o patch takes one pod, and this has several",
                        pod_file.name
                    ))
                })?)
            }
            (PodFormat::Yaml, Value::Array(stream)) if documents.len() > 1 => {
                output::print_yaml(stream)
            }
            (PodFormat::Json, Value::Array(stream)) if documents.len() > 1 => {
                output::print_json_data(&manifest_of(stream))
            }
            (PodFormat::Yaml, document) => output::print_yaml([document]),
            (PodFormat::Json, document) => output::print_json_data(&document),
        }
    }
}

fn position(
    diagnostic: &Diagnostic,
    config: &Input,
    pod: &Input,
    documents: &[Node],
) -> FilePosition {
    if diagnostic.code != Code::InvalidPod {
        return config.position_of_setting(diagnostic);
    }
    match diagnostic.path.segments() {
        [Segment::Index(index), rest @ ..] if documents.len() > 1 => pod.position(
            documents
                .get(*index)
                .map(|document| document.locate(&FieldPath::from_iter(rest.to_vec()))),
        ),
        _ => pod.position_of(&diagnostic.path),
    }
}

/// The values of the flags. A missing one is reported with the flag that gives it.
struct GivenValues(Parameters);

impl GivenValues {
    fn read(flags: &ValueFlags) -> Result<Self, Error> {
        let mut parameters = Parameters::default();
        flags.given().read(&Stderr, |target, given| {
            // A config declares no types, so a flag's value is text. JSON-valued settings parse it.
            let value = match given {
                Given::Text(text) => text.into(),
                Given::File(node) => node.to_json(),
            };
            match target {
                Target::Input(name) => parameters.set_input(name, value),
                Target::Output(task, key) => parameters.set_task_output(task, key, value),
            }
        })?;
        Ok(Self(parameters))
    }
}

impl Values for GivenValues {
    fn input(&self, name: &str) -> Result<Resolved, String> {
        let flag = || format!("-p {}=VALUE", name.trim_start_matches("pipelinechannel--"));
        self.0.input(name).map_err(|reason| format!("{reason}; add {}", flag()))
    }

    fn task_output(&self, task: &str, key: &str) -> Result<Resolved, String> {
        self.0
            .task_output(task, key)
            .map_err(|reason| format!("{reason}; add --task-output {task}.{key}=VALUE"))
    }
}
