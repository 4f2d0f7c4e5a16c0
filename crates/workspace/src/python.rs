//! Compiles a Python file with the user's own Python and SDK.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, SyncSender};
use std::time::Duration;
use std::{env, thread};

use kfpod_check::{Finding, Trace, TracedPipeline};
use kfpod_driver::Severity;
use serde_json::json;

use crate::input::{self, Input};
use crate::message::{Error, FilePosition, Listener};

macro_rules! tracer {
    ($name:literal) => {
        ($name, include_str!(concat!("../../../python/kfpod/_tracer/", $name, ".py")))
    };
}

/// Each comes after those that it imports.
const MODULES: [(&str, &str); 7] = [
    tracer!("places"),
    tracer!("inert"),
    tracer!("recorder"),
    tracer!("source_map"),
    tracer!("compiling"),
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

/// `FILE.py` or `FILE.py:NAME`, as the user named it.
pub struct PythonFile {
    pub(crate) path: PathBuf,
    pub(crate) wanted: String,
}

impl PythonFile {
    /// `None` if the argument names no Python file.
    pub fn named(argument: &Path) -> Option<Self> {
        let is_python = |path: &Path| {
            path.extension()
                .is_some_and(|extension| extension == "py" || extension == TRACE_EXTENSION)
        };
        if is_python(argument) {
            return Some(Self { path: argument.to_owned(), wanted: String::new() });
        }
        let (path, wanted) = argument.to_str()?.rsplit_once(':')?;
        (is_python(Path::new(path)) && !argument.exists())
            .then(|| Self { path: path.into(), wanted: wanted.to_owned() })
    }

    /// The one pipeline that a command works on: the chosen one, or the only outermost.
    pub fn compile(&self, listener: &dyn Listener) -> Result<TracedPipeline, Error> {
        let mut pipelines = match self.trace(listener)? {
            Trace::Pipelines(pipelines) => pipelines,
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
            let path = self.path.display();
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
            _ => "defines no pipeline and no component at its top level".to_owned(),
        };
        input::unusable_file(&self.path, cause)
    }

    /// Imports the file, which runs its code. The result is never [`Trace::MissingSdk`].
    pub(crate) fn trace(&self, listener: &dyn Listener) -> Result<Trace, Error> {
        let input = Input::read(&self.path)?;
        if self.path.extension().is_some_and(|extension| extension == TRACE_EXTENSION) {
            return serde_json::from_slice(&input.bytes)
                .map_err(|error| input::unusable_file(&self.path, error));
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
        let request =
            json!({"modules": MODULES, "path": self.path.to_string_lossy(), "wanted": self.wanted});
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
