//! Runs `kfpod` on small pipelines, with no kubeconfig in sight but a test's own.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{PoisonError, RwLock};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{kubeconfig, kubectl};

/// A Deployment `ml-pipeline` is the KFP of every namespace, so the test that makes one runs alone.
pub(crate) static INSTALLATION: RwLock<()> = RwLock::new(());

/// A pipeline of independent tasks, and a directory in which to run `kfpod` on it.
pub(crate) struct Project {
    pub(crate) pipeline: Value,
    directory: TempDir,
    /// The value of `KUBECONFIG`.
    pub(crate) kubeconfig: PathBuf,
}

impl Project {
    pub(crate) fn new() -> Self {
        let pipeline =
            json!({"pipelineSpec": {"schemaVersion": "2.1.0", "pipelineInfo": {"name": "demo"}}});
        Self { pipeline, directory: TempDir::new().unwrap(), kubeconfig: kubeconfig() }
    }

    pub(crate) fn task(mut self, name: &str, resources: Value, config: Value) -> Self {
        let spec = &mut self.pipeline["pipelineSpec"];
        spec["root"]["dag"]["tasks"][name] =
            json!({"taskInfo": {"name": name}, "componentRef": {"name": name}});
        spec["components"][name] = json!({"executorLabel": name});
        spec["deploymentSpec"]["executors"][name] =
            json!({"container": {"image": "busybox", "command": [name], "resources": resources}});
        let platform = &mut self.pipeline["platformSpec"]["platforms"]["kubernetes"];
        platform["deploymentSpec"]["executors"][name] = config;
        self
    }

    /// Adds a `CreatePVC` task, named like its claim.
    pub(crate) fn claim(self, name: &str, class: &str) -> Self {
        let mut project = self.task(name, json!({}), json!({}));
        let spec = &mut project.pipeline["pipelineSpec"];
        spec["deploymentSpec"]["executors"][name]["container"]["image"] =
            "argostub/createpvc".into();
        spec["root"]["dag"]["tasks"][name]["inputs"]["parameters"] = json!({
            "pvc_name": constant(name),
            "size": constant("1Gi"),
            "access_modes": constant(["ReadWriteMany"]),
            "storage_class_name": constant(class),
        });
        project
    }

    /// Writes a changed copy of the admin's kubeconfig.
    pub(crate) fn write_kubeconfig(&self, name: &str, change: impl FnOnce(&mut Value)) -> PathBuf {
        let config = kubectl("config view --flatten -o json", "").unwrap();
        let mut config = serde_json::from_str(&config).unwrap();
        change(&mut config);
        let path = self.directory.path().join(name);
        fs::write(&path, config.to_string()).unwrap();
        path
    }

    /// Runs a command on the pipeline. Only spaces separate `arguments`.
    pub(crate) fn run(&self, arguments: &str) -> Outcome {
        self.run_on("pipeline.json", &self.pipeline.to_string(), arguments)
    }

    /// Like [`run`](Self::run), on a file of this name and text.
    pub(crate) fn run_on(&self, name: &str, text: &str, arguments: &str) -> Outcome {
        fs::write(self.directory.path().join(name), text).unwrap();
        let _shared = INSTALLATION.read().unwrap_or_else(PoisonError::into_inner);
        self.kfpod(&format!("{arguments} {name}"))
    }

    /// A file of the directory, if it exists.
    pub(crate) fn read(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.directory.path().join(name)).ok()
    }

    pub(crate) fn write(&self, name: &str, text: impl ToString) {
        fs::write(self.directory.path().join(name), text.to_string()).unwrap();
    }

    /// Runs any command, for a test that holds [`INSTALLATION`] or does not depend on it.
    pub(crate) fn kfpod(&self, arguments: &str) -> Outcome {
        let output = Command::new(env!("CARGO_BIN_EXE_kfpod"))
            .args(arguments.split(' ').filter(|argument| !argument.is_empty()))
            .current_dir(&self.directory)
            .env_clear()
            .env("HOME", self.directory.path())
            .env("KUBECONFIG", &self.kubeconfig)
            .output()
            .unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        Outcome { status: output.status.code().unwrap(), stdout, stderr }
    }
}

#[derive(Debug)]
#[must_use]
pub(crate) struct Outcome {
    pub(crate) status: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Outcome {
    #[track_caller]
    pub(crate) fn json(&self, status: i32) -> Value {
        assert_eq!(self.status, status, "{self:?}");
        serde_json::from_str(&self.stdout).expect(&self.stderr)
    }

    /// Asserts exit 2 and no result, with `message` on standard error.
    #[track_caller]
    pub(crate) fn assert_stops(&self, message: &str) {
        assert!(self.status == 2 && self.stdout.is_empty(), "{self:?}");
        assert!(self.stderr.contains(message), "{}", self.stderr);
    }
}

pub(crate) fn constant(value: impl Into<Value>) -> Value {
    json!({"runtimeValue": {"constant": value.into()}})
}
