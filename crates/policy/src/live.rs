//! A pod that Argo made, as the webhook receives it or as kubectl prints it.

use kfpod_driver::k8s_openapi::api::core::v1::{PodTemplateSpec, Toleration};
use kfpod_driver::{Options, Resolved};
use kfpod_stock::Role;
use kfpod_stock::argo_names::{NODE_NAME, WORKFLOW_LABEL, task_of, without_attempts};
use kfpod_stock::pod::RUN_ID_LABEL;
use serde_json::Value;

use crate::{Context, Outcome, Received, SitePolicy};

/// A pod of a cluster.
#[derive(Clone, Copy, Debug)]
pub struct LivePod<'a> {
    /// The whole object.
    pub json: &'a Value,
    /// Its namespace, which the object may lack.
    pub namespace: Option<&'a str>,
}

impl<'a> LivePod<'a> {
    /// Its name.
    pub fn name(self) -> Option<&'a str> {
        self.json["metadata"]["name"].as_str()
    }

    /// The id of its run.
    pub fn run(self) -> Option<&'a str> {
        self.json["metadata"]["labels"][RUN_ID_LABEL].as_str()
    }

    /// The name of its run's Workflow.
    pub fn workflow(self) -> Option<&'a str> {
        self.json["metadata"]["labels"][WORKFLOW_LABEL].as_str()
    }

    /// The path of the task that it runs or is the driver of.
    pub fn task(self) -> Option<String> {
        let node = self.json["metadata"]["annotations"][NODE_NAME].as_str()?;
        let name = without_attempts(node, self.workflow().unwrap_or_default());
        Some(task_of(&name, name.ends_with("-driver"))).filter(|task| !task.is_empty())
    }

    /// The value of one of the workflow's variables, as written between the braces.
    ///
    /// The workflow is the pod's owner. KFP writes the run's id over the exact text `{{workflow.uid}}`
    /// before Argo sees it, and only a label holds that id.
    pub fn workflow_value(self, variable: &str) -> Result<Resolved, String> {
        let namespace = Value::from(self.namespace);
        let mut owners = self.json["metadata"]["ownerReferences"].as_array().into_iter().flatten();
        let is_workflow = |owner: &&Value| {
            owner["kind"] == "Workflow"
                && owner["apiVersion"]
                    .as_str()
                    .is_some_and(|version| version.starts_with("argoproj.io/"))
        };
        let run_id = &self.json["metadata"]["labels"][RUN_ID_LABEL];
        let value = match variable.trim() {
            "workflow.uid" if variable == "workflow.uid" && run_id.is_string() => Some(run_id),
            "workflow.namespace" => Some(&namespace),
            variable => owners
                .find(is_workflow)
                .map(|workflow| &workflow[variable.trim_start_matches("workflow.")]),
        };
        value.filter(|value| value.is_string()).map(|value| value.clone().into()).ok_or_else(|| {
            format!("{{{{{variable}}}}} has no value, because no Argo workflow owns the pod")
        })
    }
}

impl SitePolicy {
    /// Like [`Self::apply`], for a pod that has been through the API server. `received` is what
    /// [`Received::remove_defaults`] took out of `pod`, and is put back.
    pub fn admit(
        &self,
        (pod, role): (&mut PodTemplateSpec, Role),
        live: LivePod,
        received: Received,
        defaults: &Options,
    ) -> Outcome {
        let outcome = self.apply(pod, role, &Admission { live, defaults, received: &received });
        received.finish(pod.spec.get_or_insert_default());
        outcome
    }
}

struct Admission<'a> {
    live: LivePod<'a>,
    defaults: &'a Options,
    received: &'a Received,
}

impl Context for Admission<'_> {
    fn namespace(&self) -> Option<&str> {
        self.live.namespace
    }

    fn defaults(&self) -> Options {
        self.defaults.clone()
    }

    fn workflow_value(&self, variable: &str) -> Result<Resolved, String> {
        self.live.workflow_value(variable)
    }

    fn has_init_container(&self, name: &str) -> bool {
        self.received.init_containers.iter().any(|own| own == name)
    }

    fn is_of_cluster(&self, toleration: &Toleration) -> bool {
        self.received.tolerations.contains(toleration)
    }
}
