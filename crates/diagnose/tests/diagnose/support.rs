//! Builds the objects of a run named `demo`.

use kfpod_diagnose::{Cause, Diagnosis, RunObjects};
use serde_json::{Value, json};

pub(crate) const FAILED: &str = "main: Error (exit code 1)";

pub(crate) struct Run {
    pub(crate) workflow: Value,
    pub(crate) others: Vec<Value>,
    logs: Vec<(String, String)>,
    /// Of the last node.
    name: String,
    pod: String,
}

impl Run {
    pub(crate) fn new(phase: &str) -> Self {
        let workflow = json!({"kind": "Workflow", "metadata": {"name": "demo"}, "status": {"phase": phase, "nodes": {}}});
        Self {
            workflow,
            others: Vec::new(),
            logs: Vec::new(),
            name: String::new(),
            pod: String::new(),
        }
    }

    /// Adds a pod's node, whose patch asks for 2Gi, 90 seconds and the claim `data`.
    pub(crate) fn node(mut self, name: &str, phase: &str, message: &str) -> Self {
        let template = if name.contains(".executor") {
            "system-container-impl"
        } else {
            "system-container-driver"
        };
        let nodes = self.workflow["status"]["nodes"].as_object_mut().unwrap();
        let number = nodes.len();
        (self.name, self.pod) = (format!("demo.{name}"), format!("demo-{template}-{number}"));
        let inputs =
            json!({"parameters": [{"name": "pod-spec-patch", "value": spec().to_string()}]});
        let node = json!({"name": self.name, "type": "Pod", "templateName": template, "phase": phase, "message": message, "inputs": inputs});
        nodes.insert(format!("demo-{number}"), node);
        self
    }

    /// Gives the last node a pod.
    pub(crate) fn pod(mut self, status: Value) -> Self {
        let metadata = json!({
            "name": self.pod,
            "labels": {"workflows.argoproj.io/workflow": "demo"},
            "annotations": {"workflows.argoproj.io/node-name": self.name},
        });
        self.others
            .push(json!({"kind": "Pod", "metadata": metadata, "spec": spec(), "status": status}));
        self
    }

    pub(crate) fn event(mut self, reason: &str, message: &str) -> Self {
        let subject = json!({"kind": "Pod", "name": self.pod});
        self.others.push(json!({"kind": "Event", "involvedObject": subject, "reason": reason, "message": message}));
        self
    }

    pub(crate) fn log(mut self, text: &str) -> Self {
        self.logs.push((self.pod.clone(), text.to_owned()));
        self
    }

    pub(crate) fn objects(&self) -> RunObjects {
        let items = self.others.iter().chain([&self.workflow]);
        let items = items.map(|item| serde_json::from_value(item.clone()).unwrap()).collect();
        let mut run = RunObjects::select(items, None).unwrap();
        run.logs.extend(self.logs.clone());
        run
    }

    /// Each cause as `kind tasks`.
    pub(crate) fn outline(&self) -> Vec<String> {
        let causes = Diagnosis::of(&self.objects()).causes;
        causes.iter().map(|own| format!("{} {:?}", own.cause, own.tasks).replace('"', "")).collect()
    }

    #[track_caller]
    pub(crate) fn cause(&self) -> Cause {
        let [cause] = Diagnosis::of(&self.objects()).causes.try_into().unwrap();
        cause
    }

    /// Asserts one cause, of this kind, with these words in its message or evidence.
    #[track_caller]
    pub(crate) fn assert(&self, kind: &str, words: &str) {
        let cause = self.cause();
        let text = format!("{} | {}", cause.message, cause.evidence.join(" | "));
        assert!(cause.cause.to_string() == kind && text.contains(words), "{}: {text}", cause.cause);
    }
}

fn spec() -> Value {
    json!({
        "containers": [{"name": "main", "image": "trainer:7", "resources": {"limits": {"memory": "2Gi"}},
                        "env": [{"name": "PLAIN", "value": "a-variables-value"}]}],
        "activeDeadlineSeconds": 90,
        "volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}],
    })
}

pub(crate) fn waiting(reason: &str, message: &str) -> Value {
    json!({"phase": "Pending", "containerStatuses": [{"name": "main", "state": {"waiting": {"reason": reason, "message": message}}}]})
}

/// The end of a log, in which KFP's program ends with `error`.
pub(crate) fn ending(output: &str, error: &str) -> String {
    format!(
        "{output}I0102 10:00:00.000001       7 launcher_v2.go:1] publish success.\n\
         F0102 10:00:00.000002       7 main.go:2] {error}\n\
         time=\"2026-01-02T10:00:00Z\" level=info msg=\"sub-process exited\" argo=true\nError: exit status 1\n"
    )
}
