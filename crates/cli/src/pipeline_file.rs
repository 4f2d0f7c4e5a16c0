//! A pipeline, and the messages that point into its file.

use std::path::Path;

use kfpod_check::{Finding, SourceMap, Trace, TracedPipeline};
use kfpod_document::Faults;
use kfpod_driver::Severity;
use kfpod_pipeline::{Cause, Open, Pipeline, Problem, Problems};
use kfpod_types::FieldPath;

use crate::input::{self, Input};
use crate::messages::{Place, Stop, say_at};
use crate::python::PythonFile;

pub(crate) struct PipelineFile {
    pub(crate) name: String,
    pub(crate) pipeline: Pipeline,
    /// Of a pipeline that was compiled from Python.
    pub(crate) source_map: Option<SourceMap>,
    /// Another pipeline of its Python file calls it.
    pub(crate) is_inner: bool,
}

/// The one pipeline of a Python file that a command works on: the chosen one, or the only outermost.
pub(crate) fn compile(file: &PythonFile) -> Result<TracedPipeline, Stop> {
    let mut pipelines = match file.trace()? {
        Trace::Pipelines(pipelines) => pipelines,
        Trace::Error(error) => {
            let Finding { location, message, .. } = error.finding();
            say_at(Severity::Error, &Place::at(&location), message);
            return Err(Stop::Invalid);
        }
        other => return Err(no_pipeline(file, &other)),
    };
    pipelines.retain(|pipeline| !pipeline.is_inner);
    pipelines.dedup_by(|later, first| later.name == first.name);
    let [pipeline] = pipelines.try_into().map_err(|several: Vec<TracedPipeline>| {
        let names: Vec<&str> = several.iter().map(|pipeline| pipeline.name.as_str()).collect();
        let cause = format!(
            "has the pipelines {}; choose one with {}:NAME",
            names.join(", "),
            file.path.display()
        );
        input::unusable_file(&file.path, cause)
    })?;
    Ok(pipeline)
}

pub(crate) fn no_pipeline(file: &PythonFile, trace: &Trace) -> Stop {
    let cause = match trace {
        Trace::Others(names) if !names.is_empty() => {
            format!("has no pipeline {:?}, but has {}", file.wanted, names.join(", "))
        }
        _ => "defines no pipeline and no component at its top level".to_owned(),
    };
    input::unusable_file(&file.path, cause)
}

impl PipelineFile {
    /// Reads a compiled file or compiles a Python file, and warns of unknown fields.
    pub(crate) fn read(path: &Path) -> Result<Self, Stop> {
        let file = match PythonFile::named(path) {
            Some(python) => Self::traced(&python, compile(&python)?)?,
            None => {
                let input = Input::read(path)?;
                let read = Pipeline::read(&input.bytes);
                Self::new(input, read)?
            }
        };
        Ok(file.with_warnings())
    }

    pub(crate) fn with_warnings(self) -> Self {
        for fault in self.pipeline.unknown_fields() {
            let place = match self.source_map {
                Some(_) => self.place(&fault.path),
                None => input::place(&self.name, self.pipeline.text(), fault.span.clone()),
            };
            say_at(Severity::Warning, &place, fault);
        }
        self
    }

    /// Takes what was read from `input`, or prints why nothing was.
    pub(crate) fn new(input: Input, read: Result<Pipeline, Faults>) -> Result<Self, Stop> {
        let pipeline = read.map_err(|faults| {
            input::refuse(&input.name, Pipeline::text_of(&input.bytes).as_ref(), faults)
        })?;
        Ok(Self { name: input.name, pipeline, source_map: None, is_inner: false })
    }

    pub(crate) fn traced(file: &PythonFile, traced: TracedPipeline) -> Result<Self, Stop> {
        let name = input::name_of(&file.path);
        // A line of the compiled text would be a wrong line of the Python.
        let pipeline = Pipeline::read(traced.text.as_bytes())
            .map_err(|faults| input::refuse(&name, None, faults))?
            .with_inputs(traced.arguments);
        Ok(Self { name, pipeline, source_map: Some(traced.source_map), is_inner: traced.is_inner })
    }

    /// Prints the errors and warnings. Notes are for `kfpod check`.
    pub(crate) fn report(&self, problems: &[Problem]) {
        for problem in problems.iter().filter(|problem| problem.severity > Severity::Note) {
            let origin = problem
                .origin
                .as_ref()
                .map(|origin| self.place(origin))
                .filter(|origin| origin.position.is_some());
            let hint = match (&problem.cause, origin) {
                (Cause::Open(Open::Input(name)), _) => {
                    format!("; give it with -p {}", quoted(&format!("{name}=VALUE")))
                }
                (Cause::Open(Open::Output { task, key }), _) => {
                    format!(
                        "; give it with --task-output {}",
                        quoted(&format!("{task}.{key}=VALUE"))
                    )
                }
                (_, Some(origin)) => format!(" (the value is at {origin})"),
                _ => String::new(),
            };
            say_at(problem.severity, &self.place(&problem.path), format_args!("{problem}{hint}"));
        }
    }

    pub(crate) fn refuse(&self, Problems(problems): Problems) -> Stop {
        self.report(&problems);
        if problems
            .iter()
            .any(|problem| matches!(problem.cause, Cause::BadArgument | Cause::BadOption(_)))
        {
            Stop::Unusable
        } else {
            Stop::Invalid
        }
    }

    pub(crate) fn place(&self, path: &FieldPath) -> Place<'_> {
        match &self.source_map {
            Some(map) => map.locate(path).map_or_else(
                || input::place(&self.name, None, None),
                |location| Place::at(&location),
            ),
            None => {
                let span = self.pipeline.locate(path).filter(|_| !path.segments().is_empty());
                input::place(&self.name, self.pipeline.text(), span)
            }
        }
    }
}

/// One word that is safe to paste into a shell.
fn quoted(word: &str) -> String {
    if word
        .chars()
        .all(|character| character.is_ascii_alphanumeric() || "-_./=".contains(character))
    {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}
