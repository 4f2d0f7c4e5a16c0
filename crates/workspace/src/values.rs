//! The values of a run: given one by one, in files, or by the project.

use std::collections::BTreeMap;
use std::path::PathBuf;

use kfpod_document::{Fault, Node};
use kfpod_driver::Severity;
use kfpod_pipeline::{Argument, Arguments, Pipeline};

use crate::input::Input;
use crate::message::{Error, Listener};
use crate::project::{Params, Project};

/// What the user gives for a run. A single value beats a file's.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Values {
    /// Each input's name and text.
    pub inputs: Vec<(String, String)>,
    /// A file of the form `{name: value}`. It stands in the place of the project's `params`.
    pub params: Option<PathBuf>,
    /// Each output's task, key and text.
    pub outputs: Vec<(String, String, String)>,
    /// A file of the form `{task path: {key: value}}`.
    pub task_outputs: Option<PathBuf>,
}

/// A value as the user gave it.
pub enum Given<'a> {
    /// By itself, as text.
    Text(&'a str),
    /// In a file.
    File(&'a Node),
}

/// What a value is for.
pub enum Target<'a> {
    /// The pipeline's input of this name.
    Input(&'a str),
    /// The output of the task at this path, with this key.
    Output(&'a str, &'a str),
}

/// What gave an input its value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ValueOrigin {
    /// [`Values::inputs`].
    Text,
    /// [`Values::params`].
    File(PathBuf),
    /// The run or the job that holds the pipeline.
    Run,
    /// The project's `params`.
    Project,
}

/// The values, once they are read.
#[derive(Default)]
pub struct RunValues {
    /// For a pipeline to read by its declared types.
    pub arguments: Arguments,
    origins: BTreeMap<String, ValueOrigin>,
}

impl RunValues {
    /// For an input that does not take its default.
    pub fn origin(&self, input: &str, pipeline: &Pipeline) -> ValueOrigin {
        let otherwise =
            if pipeline.has_job_input(input) { ValueOrigin::Run } else { ValueOrigin::Project };
        self.origins.get(input).cloned().unwrap_or(otherwise)
    }
}

impl Values {
    /// Reads the files, and adds the project's values.
    pub fn resolve(&self, project: &Project, listener: &dyn Listener) -> Result<RunValues, Error> {
        let RunValues { mut arguments, mut origins } = RunValues::default();
        match project.params.as_ref().filter(|_| self.params.is_none()) {
            None => {}
            Some(Params::Table(values)) => values
                .iter()
                .for_each(|(name, value)| arguments.set_fallback_input(name, value.clone())),
            Some(Params::File(path)) => {
                let file = Input::read(path)?;
                for (name, value) in entries(&file, INPUTS)? {
                    arguments.set_fallback_input(name, warn_if_blank(&file, name, value, listener));
                }
            }
        }
        self.read(listener, |target, given| {
            let (value, origin) = match given {
                Given::Text(text) => (Argument::text(text), ValueOrigin::Text),
                Given::File(node) => {
                    (node.into(), ValueOrigin::File(self.params.clone().unwrap_or_default()))
                }
            };
            match target {
                Target::Input(name) => {
                    arguments.set_input(name, value);
                    origins.insert(name.to_owned(), origin);
                }
                Target::Output(task, key) => arguments.set_task_output(task, key, value),
            }
        })?;
        Ok(RunValues { arguments, origins })
    }

    /// Hands over every value, those from files first.
    pub fn read(
        &self,
        listener: &dyn Listener,
        mut take: impl FnMut(Target, Given),
    ) -> Result<(), Error> {
        if let Some(path) = &self.params {
            let file = Input::read(path)?;
            for (name, value) in entries(&file, INPUTS)? {
                take(Target::Input(name), Given::File(warn_if_blank(&file, name, value, listener)));
            }
        }
        if let Some(path) = &self.task_outputs {
            let file = Input::read(path)?;
            for (task, outputs) in entries(&file, OUTPUTS)? {
                for (key, value) in
                    outputs.entries().ok_or_else(|| wrong_shape(&file, outputs, OUTPUTS))?
                {
                    take(
                        Target::Output(task, key),
                        Given::File(warn_if_blank(&file, key, value, listener)),
                    );
                }
            }
        }
        self.inputs.iter().for_each(|(name, value)| take(Target::Input(name), Given::Text(value)));
        for (task, key, value) in &self.outputs {
            take(Target::Output(task, key), Given::Text(value));
        }
        Ok(())
    }
}

const INPUTS: &str = "{name: value}";
const OUTPUTS: &str = "{task path: {key: value}}";

/// The entries of the one map that the file holds.
fn entries<'a>(file: &'a Input, shape: &str) -> Result<Vec<(&'a str, &'a Node)>, Error> {
    match file.documents()? {
        [] => Ok(Vec::new()),
        [document] => {
            document.entries().map(Vec::from_iter).ok_or_else(|| wrong_shape(file, document, shape))
        }
        [_, second, ..] => Err(wrong_shape(file, second, shape)),
    }
}

fn wrong_shape(file: &Input, node: &Node, shape: &str) -> Error {
    file.refuse(Fault::new(format!("expected one map of the form {shape}")).at(node.span()))
}

/// A name with nothing after it is null in YAML, but its author may have meant the default or `''`.
fn warn_if_blank<'a>(
    file: &Input,
    name: &str,
    value: &'a Node,
    listener: &dyn Listener,
) -> &'a Node {
    if value.is_blank() {
        let help = "write null if that is meant, or else give a value or remove the line";
        let text = format!("{name:?} has no value, and is read as null; {help}");
        listener.message(file.position(Some(value.span())).message(Severity::Warning, text));
    }
    value
}
