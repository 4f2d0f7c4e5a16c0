//! Compiles a Python file with the user's own Python and SDK.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use kfpod_check::Trace;

use crate::input::{self, Input};
use crate::messages::{Stop, tell};

const TRACER: &str = include_str!("../python/kfpod/_trace.py");
/// With `-c`, Python would import a `json.py` of the working folder in the place of its own.
///
/// A task's methods call `inspect.stack()`, which searches all modules for each frame whose file is
/// no module's `__file__`. That would triple the time.
const START: &str = "import sys; sys.path[:] = filter(None, sys.path); __file__ = '<string>'; exec(sys.argv.pop(1))";
/// The Python package hands over a pipeline object in such a file.
const TRACE_EXTENSION: &str = "kfpod-trace";

/// `FILE.py` or `FILE.py:NAME`, as the user named it.
pub(crate) struct PythonFile {
    pub(crate) path: PathBuf,
    pub(crate) wanted: String,
}

impl PythonFile {
    pub(crate) fn named(argument: &Path) -> Option<Self> {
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

    /// Imports the file, which runs its code. The result is never [`Trace::MissingSdk`].
    pub(crate) fn trace(&self) -> Result<Trace, Stop> {
        let input = Input::read(&self.path)?;
        if self.path.extension().is_some_and(|extension| extension == TRACE_EXTENSION) {
            return serde_json::from_slice(&input.bytes)
                .map_err(|error| input::unusable_file(&self.path, error));
        }
        let mut cause = None;
        for python in interpreters() {
            match self.run(&python) {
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
    fn run(&self, python: &Path) -> Result<Option<Trace>, String> {
        let mut command = Command::new(python);
        command
            .args(["-X", "utf8", "-c", START, TRACER])
            .arg(&self.path)
            .arg(&self.wanted)
            .stdin(Stdio::null());
        // For the package's settings, which call the binary.
        command.envs(env::current_exe().map(|binary| ("KFPOD", binary)));
        let output = match command.output() {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(None),
            other => other.map_err(|error| format!("cannot run {}: {error}", python.display()))?,
        };
        String::from_utf8_lossy(&output.stderr).lines().for_each(tell);
        serde_json::from_slice(&output.stdout).map(Some).map_err(|_| {
            format!(
                "{} gave no pipeline ({}); kfpod needs Python 3.9 or later",
                python.display(),
                output.status
            )
        })
    }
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
