//! Talks to the test control plane through kubectl, and to no other cluster.

use std::io::{Seek, Write};
use std::path::PathBuf;
use std::process::{self, Command};
use std::time::Duration;
use std::{env, thread};

use serde_json::{Value, json};

/// The admin kubeconfig that `scripts/control-plane.sh` wrote.
pub(crate) fn kubeconfig() -> PathBuf {
    env::var_os("KFPOD_TEST_KUBECONFIG")
        .filter(|path| !path.is_empty())
        .expect("KFPOD_TEST_KUBECONFIG is not set; run these tests with `make test-cluster`")
        .into()
}

/// Runs kubectl as the admin. Only spaces separate `arguments`. A failure gives standard error.
pub(crate) fn kubectl(arguments: &str, stdin: &str) -> Result<String, String> {
    let mut input = tempfile::tempfile().unwrap();
    input.write_all(stdin.as_bytes()).unwrap();
    input.rewind().unwrap();
    let output = Command::new("kubectl")
        .arg("--kubeconfig")
        .arg(kubeconfig())
        .args(arguments.split(' ').filter(|argument| !argument.is_empty()))
        .stdin(input)
        .output()
        .expect("kubectl is not on PATH");
    if output.status.success() {
        Ok(String::from_utf8(output.stdout).unwrap())
    } else {
        Err(String::from_utf8(output.stderr).unwrap())
    }
}

/// Asks until there is an answer. The limit only keeps a broken test from hanging.
#[track_caller]
pub(crate) fn eventually<T>(what: &str, mut ask: impl FnMut() -> Option<T>) -> T {
    for _ in 0..600 {
        if let Some(answer) = ask() {
            return answer;
        }
        thread::sleep(Duration::from_millis(200));
    }
    panic!("gave up waiting for {what}");
}

/// A fresh namespace. It goes away with the control plane.
pub(crate) struct Namespace {
    pub(crate) name: String,
}

impl Namespace {
    /// `test` must differ from every other test's.
    pub(crate) fn new(test: &str) -> Self {
        let namespace = Self { name: format!("{test}-{}", process::id()) };
        namespace.create(
            json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace.name}}),
        );
        namespace
    }

    /// Like [`kubectl`], in this namespace.
    pub(crate) fn kubectl(&self, arguments: &str, stdin: &str) -> Result<String, String> {
        kubectl(&format!("--namespace {} {arguments}", self.name), stdin)
    }

    /// Runs a kubectl command that must succeed.
    #[track_caller]
    pub(crate) fn run(&self, arguments: &str) -> String {
        self.kubectl(arguments, "").unwrap()
    }

    #[track_caller]
    pub(crate) fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.run(arguments)).unwrap()
    }

    /// Creates the objects of a manifest in YAML or JSON.
    #[track_caller]
    pub(crate) fn create(&self, manifest: impl ToString) {
        self.kubectl("create --validate=false -f -", &manifest.to_string()).unwrap();
    }
}
