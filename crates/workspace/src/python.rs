//! Compiles a Python file with the user's own Python and SDK.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, SyncSender};
use std::time::Duration;
use std::{env, thread};

use kfpod_check::{Finding, Trace, TracedPipeline, Unreached};
use kfpod_driver::Severity;
use serde_json::json;

use crate::input::{self, Input};
use crate::message::{Error, FilePosition, Listener, Message};

macro_rules! tracer {
    ($name:literal) => {
        ($name, include_str!(concat!("../../../python/kfpod/_tracer/", $name, ".py")))
    };
}

/// Each comes after those that it imports.
const MODULES: [(&str, &str); 11] = [
    tracer!("places"),
    tracer!("inert"),
    tracer!("recorder"),
    tracer!("source_map"),
    tracer!("compiling"),
    tracer!("notebook"),
    tracer!("definitions"),
    tracer!("main_block"),
    tracer!("loading"),
    tracer!("importing"),
    tracer!("process"),
];
const START: &str = tracer!("start").1;
/// How long a process that has left Python's group may keep its pipes open.
const LAST_OUTPUT: Duration = Duration::from_secs(2);
/// Python waits when it prints faster than the listener takes its lines.
const QUEUED_LINES: usize = 256;
/// The Python package hands over a pipeline object in such a file.
const TRACE_EXTENSION: &str = "kfpod-trace";

/// What an argument starts with when it names a module and no file.
const MODULE: &str = "python -m ";

/// A Python file, a notebook or a module, with the `:NAME` that the user put after it.
pub struct PythonFile {
    pub(crate) path: PathBuf,
    pub(crate) wanted: String,
}

impl PythonFile {
    /// `None` if the argument names no Python.
    pub fn named(argument: &Path) -> Option<Self> {
        let is_python = |path: &Path| {
            is_source(path)
                || path.extension().is_some_and(|extension| extension == TRACE_EXTENSION)
                || module_of(path).is_some()
        };
        match argument.to_str().and_then(|text| text.rsplit_once(':')) {
            Some((path, wanted)) if is_python(Path::new(path)) && !argument.exists() => {
                Some(Self { path: path.into(), wanted: wanted.to_owned() })
            }
            _ => is_python(argument)
                .then(|| Self { path: argument.to_owned(), wanted: String::new() }),
        }
    }

    /// The argument that stands for `-m NAME` wherever a pipeline's path is taken.
    pub fn module_argument(name: &str) -> PathBuf {
        format!("{MODULE}{name}").into()
    }

    /// As the user types it, without the `:NAME`.
    fn argument(&self) -> String {
        module_of(&self.path)
            .map_or_else(|| self.path.display().to_string(), |name| format!("-m {name}"))
    }

    /// The one pipeline that a command works on: the chosen one, or the only outermost.
    pub fn compile(&self, listener: &dyn Listener) -> Result<TracedPipeline, Error> {
        let mut pipelines = match self.trace(listener)? {
            Trace::Pipelines(pipelines) => pipelines,
            Trace::Incomplete { pipelines, unreached } => {
                if pipelines.iter().all(|pipeline| pipeline.is_inner) {
                    return Err(not_reached(&unreached));
                }
                for message in not_reached(&unreached).messages {
                    listener.message(Message { severity: Severity::Warning, ..message });
                }
                pipelines
            }
            Trace::Error(error) => {
                let Finding { location, message, .. } = error.finding();
                return Err(Error::invalid([
                    FilePosition::from(location).message(Severity::Error, message)
                ]));
            }
            other => return Err(self.no_pipeline(&other)),
        };
        pipelines.retain(|pipeline| !pipeline.is_inner);
        pipelines.dedup_by(|later, first| later.name == first.name);
        let [pipeline] = pipelines.try_into().map_err(|several: Vec<TracedPipeline>| {
            let names = Vec::from_iter(several.into_iter().map(|own| own.name)).join(", ");
            let path = self.argument();
            let cause = format!("has the pipelines {names}; choose one with {path}:NAME");
            input::unusable_file(&self.path, cause)
        })?;
        Ok(pipeline)
    }

    pub(crate) fn no_pipeline(&self, trace: &Trace) -> Error {
        let cause = match trace {
            Trace::Others(names) if !names.is_empty() => {
                format!("has no pipeline {:?}, but has {}", self.wanted, names.join(", "))
            }
            Trace::Refused(cause) => cause.clone(),
            _ => "defines no pipeline and no component".to_owned(),
        };
        input::unusable_file(&self.path, cause)
    }

    /// Imports the file, which runs its code. The result is never [`Trace::MissingSdk`].
    pub(crate) fn trace(&self, listener: &dyn Listener) -> Result<Trace, Error> {
        if module_of(&self.path).is_none() {
            let input = Input::read(&self.path)?;
            if !is_source(&self.path) {
                return serde_json::from_slice(&input.bytes)
                    .map_err(|error| input::unusable_file(&self.path, error));
            }
        }
        let mut cause = None;
        for python in interpreters() {
            match self.run(&python, listener) {
                Ok(Some(Trace::MissingSdk(reason))) => {
                    _ = cause.get_or_insert(format!("{} says {reason}", python.display()))
                }
                Ok(Some(trace)) => return Ok(trace),
                Ok(None) => {}
                Err(reason) => return Err(input::unusable_file(&self.path, reason)),
            }
        }
        let help = "install it with `pip install kfp kfp-kubernetes`, activate its environment, or set KFPOD_PYTHON to its Python";
        let cause = cause.unwrap_or_else(|| "no Python was found".to_owned());
        Err(input::unusable_file(
            &self.path,
            format_args!("needs the KFP 2 SDK, but {cause}; {help}"),
        ))
    }

    /// `None` if there is no such program.
    fn run(&self, python: &Path, listener: &dyn Listener) -> Result<Option<Trace>, String> {
        let mut command = Command::new(python);
        command.args(["-X", "utf8", "-u", "-c", START]);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // For the package's settings, which call the binary.
        command.envs(env::current_exe().map(|binary| ("KFPOD", binary)));
        let cannot_run = |error| format!("cannot run {}: {error}", python.display());
        let mut child = match command.spawn() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            other => other.map_err(cannot_run)?,
        };
        let (sender, events) = mpsc::sync_channel(QUEUED_LINES);
        each_line(child.stdout.take(), sender.clone(), Event::Answer);
        each_line(child.stderr.take(), sender.clone(), Event::Output);
        // Python, and all that it starts, ends when this is closed.
        let lifeline = child.stdin.take();
        let request = json!({"modules": MODULES, "path": self.path.to_string_lossy(), "module": module_of(&self.path), "argument": self.argument(), "wanted": self.wanted});
        let request = format!("{request}\n");
        lifeline.iter().for_each(|mut pipe| _ = pipe.write_all(request.as_bytes()));
        thread::spawn(move || {
            _ = sender.send(Event::Exit(child.wait()));
            drop(lifeline);
        });

        let (mut answers, mut exit) = (Vec::new(), None);
        while let Some(event) =
            if exit.is_none() { events.recv().ok() } else { events.recv_timeout(LAST_OUTPUT).ok() }
        {
            match event {
                Event::Answer(line) => answers.push(line),
                Event::Output(line) => listener.python_output(line.trim_end()),
                Event::Exit(status) => exit = Some(status),
            }
        }
        let status = exit.unwrap_or(Err(io::ErrorKind::Other.into())).map_err(cannot_run)?;
        let mut after_start = answers.iter().skip_while(|line| line.trim() != "\"started\"");
        if after_start.next().is_none() {
            let python = python.display();
            return Err(format!(
                "{python} ended at once ({status}); kfpod needs Python 3.9 or later"
            ));
        }
        after_start.find_map(|line| serde_json::from_str(line).ok()).map(Some).ok_or_else(|| {
            format!(
                "ended Python while it was imported ({status}); move what it does as a program under \
                 `if __name__ == \"__main__\":`"
            )
        })
    }
}

fn module_of(argument: &Path) -> Option<&str> {
    argument.to_str()?.strip_prefix(MODULE)
}

/// Whether it is a Python file or a notebook.
pub(crate) fn is_source(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension == "py" || extension.eq_ignore_ascii_case("ipynb"))
        && module_of(path).is_none()
}

/// Whether the text of a Python file or a notebook has KFP's decorator for a pipeline. No code is run.
pub(crate) fn defines_pipelines(path: &Path) -> bool {
    let Ok(input) = Input::read(path) else { return false };
    let text = String::from_utf8_lossy(&input.bytes);
    let notebook = serde_json::from_str::<serde_json::Value>(text.trim_start_matches('\u{feff}'))
        .unwrap_or_default();
    let cells = notebook["cells"].as_array().into_iter().flatten();
    let sources = cells.filter(|cell| cell["cell_type"] == "code").map(|cell| &cell["source"]);
    let parts = sources
        .flat_map(|source| source.as_array().map_or(std::slice::from_ref(source), Vec::as_slice));
    let mut lines = parts.filter_map(|part| part.as_str()).chain([&*text]).flat_map(str::lines);
    lines.any(|line| {
        let (name, is_called) =
            line.split_once('(').map_or((line, false), |(name, _)| (name, true));
        match name.split('#').next().unwrap_or_default().trim() {
            name if name.ends_with("dsl.pipeline") => name.starts_with('@') || is_called,
            name => name.starts_with('@') && name.ends_with("pipeline") && text.contains("kfp"),
        }
    })
}

/// The error for pipelines that a file defines, and that were not checked.
pub(crate) fn not_reached(unreached: &[Unreached]) -> Error {
    let message = |own: &Unreached| {
        let at = own.location();
        match at.cell {
            Some(cell) => FilePosition::new(&at.file.unwrap_or_default(), None, None).message(
                Severity::Error,
                format_args!("cell {cell}, line {}: {}", at.line, own.message),
            ),
            None => FilePosition::from(at).message(Severity::Error, &own.message),
        }
    };
    Error::invalid(unreached.iter().map(message)).into_unusable()
}

enum Event {
    Answer(String),
    Output(String),
    Exit(io::Result<ExitStatus>),
}

/// Reads on a thread of its own, until every process has closed the pipe.
fn each_line(
    pipe: Option<impl Read + Send + 'static>,
    events: SyncSender<Event>,
    event: fn(String) -> Event,
) {
    let lines = pipe.into_iter().flat_map(|pipe| BufReader::new(pipe).split(b'\n'));
    thread::spawn(move || {
        for line in lines.map_while(Result::ok) {
            _ = events.send(event(String::from_utf8_lossy(&line).into()));
        }
    });
}

/// The first that has the SDK is used: the active environment's, the one that kfpod is installed in, or one on the path.
fn interpreters() -> Vec<PathBuf> {
    if let Some(chosen) = env::var_os("KFPOD_PYTHON").filter(|chosen| !chosen.is_empty()) {
        return vec![chosen.into()];
    }
    let program = format!("python{}", env::consts::EXE_SUFFIX);
    let folder = if cfg!(windows) { "Scripts" } else { "bin" };
    let active =
        env::var_os("VIRTUAL_ENV").map(|root| Path::new(&root).join(folder).join(&program));
    let beside = env::current_exe().ok().map(|binary| binary.with_file_name(&program));
    active.into_iter().chain(beside).chain(["python3".into(), "python".into()]).collect()
}
