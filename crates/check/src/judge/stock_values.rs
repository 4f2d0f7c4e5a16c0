//! A config's values as the stock backend resolves them.

use kfpod_driver::{Resolved, Unknown, Values};
use kfpod_pipeline::Task;
use kfpod_types::InputParameterSpec;
use serde_json::Value;

pub(super) struct StockValues<'a, 'p>(pub(super) &'a Task<'p>);

impl Values for StockValues<'_, '_> {
    fn input(&self, name: &str) -> Result<Resolved, String> {
        self.0.input(name)
    }

    fn task_output(&self, task: &str, key: &str) -> Result<Resolved, String> {
        self.0.task_output(task, key)
    }

    /// KFP fills in none of its own. Argo fills in its variables, and where every run's value has
    /// the same shape, a sample shows whether the API server takes it.
    fn placeholder(&self, expression: &str) -> Result<Option<Resolved>, String> {
        let sample = match expression.trim() {
            kfp if kfp.starts_with('$') => return Ok(None),
            "workflow.uid" => "3f2b8c1e-5d47-4a09-b6e3-7c1d9e0a4f58",
            "workflow.name" => "run-x7k2p",
            "workflow.namespace" => "kubeflow",
            "workflow.creationTimestamp" | "workflow.creationTimestamp.RFC3339" => {
                "2025-01-31T12:00:00Z"
            }
            argo if argo.starts_with('=') || argo.starts_with("inputs.parameters.") => {
                return Ok(Some(Resolved::Unknown(Unknown::new(
                    "an Argo expression",
                    "unresolved",
                ))));
            }
            _ => return self.0.placeholder(expression),
        };
        Ok(Some(Value::from(sample).into()))
    }

    fn parameter(&self, spec: &InputParameterSpec) -> Result<Resolved, String> {
        const JOB_AND_TASK: [&str; 5] = [
            "$.pipeline_job_name",
            "$.pipeline_job_resource_name",
            "$.pipeline_job_uuid",
            "$.pipeline_task_name",
            "$.pipeline_task_uuid",
        ];
        let resolved = self.0.parameter(spec)?;
        let Resolved::Value(value) = &resolved else { return Ok(resolved) };
        let Some(constant) = value.as_str().filter(|_| spec.as_constant().is_some()) else {
            return Ok(resolved);
        };
        match constant
            .strip_prefix("{{")
            .and_then(|rest| rest.strip_suffix("}}"))
            .filter(|sole| JOB_AND_TASK.contains(sole))
        {
            Some(sole) => Ok(self.0.placeholder(sole)?.unwrap_or(resolved)),
            None => {
                Ok(Value::from(constant.replace("{{$.workspace_path}}", "/kfp-workspace")).into())
            }
        }
    }
}
