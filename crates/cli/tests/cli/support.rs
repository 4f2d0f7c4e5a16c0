//! Runs the binary in a directory of its own.

use std::fs;
use std::io::{Seek, Write};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

const NEWEST: &str = "note: this is for KFP 2.18.0; state your release with --backend, or keep it with `kfpod init`\n";

/// A temporary working directory.
pub(crate) struct Sandbox(TempDir, &'static str);

impl Sandbox {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap(), "")
    }

    /// Runs commands in a folder of it.
    pub(crate) fn in_folder(self, folder: &'static str) -> Self {
        Self(self.0, folder)
    }

    /// Adds or replaces a file, and makes the directories above it.
    pub(crate) fn file(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    /// A file's path in full.
    pub(crate) fn path_of(&self, name: &str) -> String {
        self.0.path().join(name).display().to_string()
    }

    /// Runs `kfpod` with empty standard input. Only spaces separate `arguments`.
    pub(crate) fn run(&self, arguments: &str) -> Outcome {
        self.pipe(arguments, "")
    }

    /// Like [`run`](Self::run), with bytes on standard input.
    pub(crate) fn pipe(&self, arguments: &str, stdin: impl AsRef<[u8]>) -> Outcome {
        // Unlike a pipe, a file cannot fill up or be closed before it is written.
        let mut input = tempfile::tempfile().unwrap();
        input.write_all(stdin.as_ref()).unwrap();
        input.rewind().unwrap();
        let output = Command::new(env!("CARGO_BIN_EXE_kfpod"))
            .args(arguments.split(' ').filter(|argument| !argument.is_empty()))
            .current_dir(self.0.path().join(self.1))
            .env_remove("CI_PROJECT_DIR")
            .stdin(input)
            .output()
            .unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        let (names_newest, stderr) = (stderr.contains(NEWEST), stderr.replace(NEWEST, ""));
        Outcome {
            status: output.status.code().unwrap(),
            stdout: output.stdout,
            stderr,
            names_newest,
        }
    }
}

#[derive(Debug)]
#[must_use]
pub(crate) struct Outcome {
    pub(crate) status: i32,
    pub(crate) stdout: Vec<u8>,
    /// Without the note that no release is stated.
    pub(crate) stderr: String,
    /// Whether it had that note.
    pub(crate) names_newest: bool,
}

impl Outcome {
    /// The result of a run that must have succeeded without a message.
    #[track_caller]
    pub(crate) fn bytes(self) -> Vec<u8> {
        assert_eq!((self.status, self.stderr.as_str()), (0, ""));
        self.stdout
    }

    #[track_caller]
    pub(crate) fn text(self) -> String {
        String::from_utf8(self.bytes()).unwrap()
    }

    #[track_caller]
    pub(crate) fn json(self) -> Value {
        serde_json::from_slice(&self.bytes()).unwrap()
    }

    /// Asserts a success with a result, and with `message` on standard error.
    #[track_caller]
    pub(crate) fn assert_warns(&self, message: &str) {
        assert!(self.status == 0 && !self.stdout.is_empty(), "{self:?}");
        assert!(self.stderr.contains(message), "{}", self.stderr);
    }

    /// Asserts an exit with `status` and no result, and with `message` on standard error.
    #[track_caller]
    pub(crate) fn assert_refuses(&self, status: i32, message: &str) {
        assert!(self.status == status && self.stdout.is_empty(), "{self:?}");
        assert!(self.stderr.contains(message), "{}", self.stderr);
    }
}

/// A pipeline whose loop `for-loop-1` runs `train` twice, with `container` and `config` as the
/// insides of flow maps. Its input `secret` is `lake` by default, and `tag` has no default.
pub(crate) fn looping(container: &str, config: &str) -> String {
    let passed = "{secret: {componentInputParameter: secret}, tag: {componentInputParameter: tag}}";
    let declared = "{secret: {parameterType: STRING}, tag: {parameterType: STRING}}";
    format!(
        "schemaVersion: 2.1.0
pipelineInfo: {{name: case}}
root:
  inputDefinitions: {{parameters: {{secret: {{parameterType: STRING, defaultValue: lake}}, tag: {{parameterType: STRING}}}}}}
  dag: {{tasks: {{for-loop-1: {{taskInfo: {{name: l}}, componentRef: {{name: body}}, inputs: {{parameters: {passed}}},
    parameterIterator: {{itemInput: item, items: {{raw: '[1, 2]'}}}}}}}}}}
components:
  body: {{inputDefinitions: {{parameters: {declared}}}, dag: {{tasks: {{train: {{taskInfo: {{name: train}}, componentRef: {{name: train}}, inputs: {{parameters: {passed}}}}}}}}}}}
  train: {{executorLabel: train, inputDefinitions: {{parameters: {declared}}}}}
deploymentSpec: {{executors: {{train: {{container: {{{container}}}}}}}}}
---
platforms: {{kubernetes: {{deploymentSpec: {{executors: {{train: {{{config}}}}}}}}}}}
"
    )
}
