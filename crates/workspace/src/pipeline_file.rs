//! A pipeline, with the file that it came from.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use kfpod_check::{Finding, SourceMap, TracedPipeline};
use kfpod_document::Faults;
use kfpod_driver::Severity;
use kfpod_pipeline::Pipeline;
use kfpod_spec::{Spec, TaskPath, paths};
use kfpod_types::ml_pipelines::component_spec::Implementation;
use kfpod_types::{FieldPath, Segment};

use crate::input::{self, Input};
use crate::message::{Error, FilePosition, Listener};
use crate::python::PythonFile;

/// A pipeline that knows where its fields are written.
pub struct PipelineFile {
    pub(crate) name: String,
    /// The compiled pipeline.
    pub pipeline: Pipeline,
    /// Of a pipeline that was compiled from Python.
    pub(crate) source_map: Option<SourceMap>,
    /// Another pipeline of its Python file calls it.
    pub(crate) is_inner: bool,
}

impl PipelineFile {
    /// Reads a compiled file or compiles a Python file, and warns of unknown fields.
    pub fn read(path: &Path, listener: &dyn Listener) -> Result<Self, Error> {
        let file = match PythonFile::named(path) {
            Some(python) => Self::traced(&python, python.compile(listener)?)?,
            None => {
                let input = Input::read(path)?;
                let read = Pipeline::read(&input.bytes);
                Self::new(input, read)?
            }
        };
        Ok(file.with_warnings(listener))
    }

    /// Warns of unknown fields.
    #[must_use]
    pub fn with_warnings(self, listener: &dyn Listener) -> Self {
        for fault in self.pipeline.unknown_fields() {
            let at = match self.source_map {
                Some(_) => self.position(&fault.path),
                None => FilePosition::new(&self.name, self.pipeline.text(), fault.span.clone()),
            };
            listener.message(at.message(Severity::Warning, fault));
        }
        self
    }

    /// Takes what [`Pipeline::read`] made of `input`.
    pub fn new(input: Input, read: Result<Pipeline, Faults>) -> Result<Self, Error> {
        let pipeline = read.map_err(|faults| {
            Error::in_file(&input.name, Spec::text_of(&input.bytes).as_ref(), faults)
        })?;
        Ok(Self::compiled(&input.name, pipeline))
    }

    pub(crate) fn compiled(name: &str, pipeline: Pipeline) -> Self {
        Self { name: name.to_owned(), pipeline, source_map: None, is_inner: false }
    }

    pub(crate) fn traced(file: &PythonFile, traced: TracedPipeline) -> Result<Self, Error> {
        let name = input::name_of(&file.path);
        // A line of the compiled text would be a wrong line of the Python.
        let pipeline = Pipeline::read(traced.text.as_bytes())
            .map_err(|faults| Error::in_file(&name, None, faults))?
            .with_inputs(traced.arguments);
        Ok(Self { name, pipeline, source_map: Some(traced.source_map), is_inner: traced.is_inner })
    }

    /// Where a field is written: in the Python, if the pipeline came from there.
    pub fn position(&self, path: &FieldPath) -> FilePosition {
        match &self.source_map {
            Some(map) => map
                .locate(path)
                .map_or_else(|| FilePosition::new(&self.name, None, None), Into::into),
            None => {
                let span = self.pipeline.locate(path).filter(|_| !path.segments().is_empty());
                FilePosition::new(&self.name, self.pipeline.text(), span)
            }
        }
    }

    /// The paths of the tasks that have a pod, and of every task at the top, such as an importer.
    pub(crate) fn task_paths(&self) -> Vec<TaskPath> {
        let with_pods = self.pipeline.outline().into_iter().flatten().map(|task| task.path);
        match self.pipeline.component(None).and_then(|root| root.implementation.as_ref()) {
            Some(Implementation::Dag(dag)) => {
                with_pods.chain(dag.tasks.keys().map(|name| name.as_str().into())).collect()
            }
            _ => with_pods.collect(),
        }
    }

    /// Splits each finding whose tasks have its fault from several Python modules, so that an ignore
    /// for one module leaves the others. The findings still point into the compiled file.
    pub(crate) fn split_by_module(&self, findings: Vec<Finding>) -> Vec<Finding> {
        let Some(map) = &self.source_map else { return findings };
        let outline = self.pipeline.outline().unwrap_or_default();
        let executors: HashMap<_, _> =
            outline.iter().map(|own| (&own.path, own.executor)).collect();
        let executor = |task: &TaskPath| executors.get(&task.without_iterations()).copied();
        let split = |mut finding: Finding| {
            let Some(first) = finding.tasks.first().and_then(executor) else {
                return vec![finding];
            };
            let is_first = |step: &Segment| matches!(step, Segment::Key(key) if key == first);
            let (tasks, mut by_module) = (std::mem::take(&mut finding.tasks), BTreeMap::new());
            let written = &finding.location.path;
            for task in tasks {
                // The same field of this task's executor, or else the call that creates the task.
                let path = match executor(&task).filter(|own| *own != first) {
                    Some(own) if written.segments().iter().any(is_first) => {
                        let step = |step: &Segment| {
                            if is_first(step) { Segment::Key(own.to_owned()) } else { step.clone() }
                        };
                        written.segments().iter().map(step).collect()
                    }
                    Some(own) => paths::config(own),
                    None => written.clone(),
                };
                let module = map.locate(&path).and_then(|location| location.file);
                let part = by_module.entry(module).or_insert_with(|| {
                    let mut part = finding.clone();
                    (part.task, part.location.path) = (Some(task.clone()), path);
                    part
                });
                part.tasks.push(task);
            }
            by_module.into_values().collect()
        };
        findings.into_iter().flat_map(split).collect()
    }
}
