//! Compiled pipelines that know the line of Python behind each field. The Python package's
//! `_tracer` writes them.

use std::collections::HashMap;

use kfpod_driver::Severity;
use kfpod_spec::{TaskPath, paths};
use kfpod_types::{FieldPath, Segment};
use serde::Deserialize;

use crate::in_source::InFunction;
use crate::location::Excerpt;
use crate::rules::{dropped_by_sdk, python_error};
use crate::{Finding, Location, Rule};

/// What came of importing a Python file.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Trace {
    /// At least one.
    Pipelines(Vec<TracedPipeline>),
    /// The file defines pipelines that its import does not create.
    Incomplete {
        /// Those that it does create, if any.
        pipelines: Vec<TracedPipeline>,
        /// The others.
        unreached: Vec<Unreached>,
    },
    /// Why the argument names nothing that can be imported or called.
    Refused(String),
    /// The file or the SDK's compiler raised an exception.
    Error(PythonError),
    /// No pipeline has the name that was asked for. These are the names of those that there are.
    Others(Vec<String>),
    /// Why `kfp` cannot be imported.
    MissingSdk(String),
}

/// One pipeline of a Python file.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TracedPipeline {
    /// Its name in the file.
    pub name: String,
    /// Another pipeline of the file calls it.
    pub is_inner: bool,
    /// The compiled file.
    pub text: String,
    /// The values with which the Python file submits it.
    pub arguments: serde_json::Map<String, serde_json::Value>,
    /// Where that file's fields come from.
    pub source_map: SourceMap,
}

/// A pipeline that a file defines, and that was not created.
#[derive(Clone, Debug, Deserialize)]
pub struct Unreached {
    /// Why not, and the way to name it.
    pub message: String,
    place: Span,
}

impl Unreached {
    /// Where it is defined.
    pub fn location(&self) -> Location {
        self.place.location(FieldPath::default())
    }
}

/// An exception, and the user's line that it came through.
#[derive(Clone, Debug, Deserialize)]
pub struct PythonError {
    message: String,
    place: Span,
    /// The code uses what only the SDK of KFP v1 has.
    #[serde(default, rename = "isForV1")]
    is_for_v1: bool,
}

impl PythonError {
    /// The finding of the rule `python-error`.
    pub fn finding(&self) -> Finding {
        let message = self.message.split_whitespace().collect::<Vec<_>>().join(" ");
        let help = if self.is_for_v1 { python_error::FOR_V1 } else { python_error::help(&message) };
        self.place.finding(python_error::rule(), message, help)
    }
}

/// From the fields of a compiled pipeline to the calls that wrote them.
#[derive(Clone, Debug, Deserialize)]
pub struct SourceMap {
    fields: Calls,
    dropped: Vec<Dropped>,
}

#[derive(Clone, Debug, Deserialize)]
struct Call {
    path: Vec<String>,
    place: Span,
    /// Where its task is created, if that is elsewhere.
    task: Option<Span>,
    /// With a container's command, the author's functions that it holds, by their names.
    #[serde(default)]
    functions: HashMap<String, Function>,
}

#[derive(Clone, Debug, Deserialize)]
struct Function {
    /// The line of `def`.
    place: Span,
    /// From that line on.
    lines: Vec<String>,
}

impl Call {
    fn span_of(&self, inside: &InFunction) -> Option<Span> {
        let Function { place, lines } = self.functions.get(&inside.name)?;
        let text = lines.get(inside.line)?.clone();
        let [start, end] =
            [inside.after_start, inside.after_end].map(|it| text.len().saturating_sub(it));
        Some(Span { line: place.line + inside.line, text, start, end, ..place.clone() })
    }
}

/// A call that left nothing in the compiled file.
#[derive(Clone, Debug, Deserialize)]
struct Dropped {
    cause: dropped_by_sdk::Dropped,
    /// The task's.
    path: TaskPath,
    place: Span,
    task: Span,
}

#[derive(Clone, Debug, Deserialize)]
struct Span {
    file: String,
    cell: Option<usize>,
    line: usize,
    text: String,
    /// In bytes of `text`.
    start: usize,
    end: usize,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(from = "Vec<Call>")]
struct Calls {
    by_path: HashMap<Vec<String>, Call>,
    /// For a list or a message of a config, the first call that wrote a part of it.
    of_first_part: HashMap<Vec<String>, Call>,
}

impl From<Vec<Call>> for Calls {
    fn from(sources: Vec<Call>) -> Self {
        let (mut by_path, mut of_first_part) = (HashMap::new(), HashMap::new());
        let setting_depth = paths::config("").segments().len() + 1;
        for mut source in sources {
            let path = std::mem::take(&mut source.path);
            if path.first().is_some_and(|step| step == "platforms") {
                for length in setting_depth..path.len() {
                    of_first_part.entry(path[..length].to_vec()).or_insert_with(|| source.clone());
                }
            }
            by_path.insert(path, source);
        }
        Self { by_path, of_first_part }
    }
}

impl Span {
    fn location(&self, path: FieldPath) -> Location {
        let [start, end] = [self.start, self.end.max(self.start)]
            .map(|offset| self.text.floor_char_boundary(offset));
        let (line, column) = (self.line.max(1), self.text[..start].chars().count() + 1);
        let excerpt = Excerpt::of(&self.text, start..end);
        Location {
            path,
            file: Some(self.file.clone()),
            cell: self.cell,
            line,
            column,
            is_in_text: true,
            excerpt,
        }
    }

    fn finding(&self, rule: Rule, message: String, help: &str) -> Finding {
        Finding::new(
            rule,
            rule.severity(),
            (message, help.to_owned()),
            self.location(FieldPath::default()),
        )
    }
}

impl SourceMap {
    /// The call that wrote a field, or else the creation of its task, or else the pipeline's function.
    pub fn locate(&self, path: &FieldPath) -> Option<Location> {
        self.source(path).map(|source| source.place.location(path.clone()))
    }

    fn source(&self, path: &FieldPath) -> Option<&Call> {
        let steps = path.segments().iter().map(|segment| match segment {
            Segment::Field(name) => name.to_string(),
            Segment::Index(index) => index.to_string(),
            Segment::Key(key) => key.clone(),
        });
        let steps: Vec<String> = steps.collect();
        let Calls { by_path, of_first_part } = &self.fields;
        let around = || (0..steps.len()).rev().find_map(|length| by_path.get(&steps[..length]));
        by_path.get(&steps).or_else(|| of_first_part.get(&steps)).or_else(around)
    }

    /// Moves the findings of the compiled file to the Python, and adds those that only the Python shows.
    pub fn findings(&self, mut findings: Vec<Finding>) -> Vec<Finding> {
        for finding in &mut findings {
            let path = finding.location.path.clone();
            let Some(source) = self.source(&path) else { continue };
            let inside = finding.in_function.as_ref().and_then(|inside| source.span_of(inside));
            finding.location = inside.as_ref().unwrap_or(&source.place).location(path.clone());
            finding.task_location = source.task.as_ref().map(|task| task.location(path.clone()));
            if let Some(origin) = finding.origin.take() {
                finding.origin =
                    if origin.file.is_some() { Some(origin) } else { self.locate(&origin.path) };
            }
            if let Some(help) = finding.help_in_python {
                help.clone_into(&mut finding.help);
            }
        }
        for Dropped { cause, path, place, task } in &self.dropped {
            let (message, help) = cause.explain();
            let mut finding = place.finding(dropped_by_sdk::rule(), message.to_owned(), help);
            finding.task_location = Some(task.location(FieldPath::default()));
            let is_same = |other: &&mut Finding| {
                other.rule == finding.rule && other.location == finding.location
            };
            let index =
                findings.iter_mut().position(|other| is_same(&other)).unwrap_or_else(|| {
                    findings.push(Finding { task: Some(path.clone()), ..finding.clone() });
                    findings.len() - 1
                });
            findings[index].tasks.push(path.clone());
        }
        for finding in &mut findings {
            let Finding { location, origin, task_location, .. } = finding;
            origin.take_if(|origin| origin.is_at(location));
            task_location.take_if(|task| {
                (&task.file, task.cell, task.line) == (&location.file, location.cell, location.line)
                    || origin.as_ref().is_some_and(|origin| origin.is_at(task))
            });
        }
        findings
    }
}

/// The findings of one file's pipelines, each with whether another of them calls it. A fault that
/// several have is kept once, from the outermost.
pub fn merge_findings(mut of_pipelines: Vec<(bool, Vec<Finding>)>) -> Vec<Finding> {
    of_pipelines.sort_by_key(|(is_inner, _)| *is_inner);
    let mut merged: Vec<Finding> = Vec::new();
    for (is_inner, mut findings) in of_pipelines {
        // By itself an inner pipeline lacks the values that its caller passes.
        findings.retain(|finding| {
            let is_same = |other: &Finding| {
                other.name() == finding.name()
                    && other.location.is_at(&finding.location)
                    && (other.message == finding.message
                        || (is_inner && other.severity >= finding.severity))
            };
            !(is_inner && finding.severity == Severity::Note || merged.iter().any(is_same))
        });
        merged.extend(findings);
    }
    merged.sort_by_cached_key(|Finding { location, .. }| {
        (location.file.clone(), location.cell, location.line, location.column)
    });
    merged
}
