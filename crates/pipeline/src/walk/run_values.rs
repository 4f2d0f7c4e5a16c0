//! Placeholders that stand for facts about a run.

use kfpod_driver::Resolved;
use kfpod_stock::argo;
use kfpod_stock::pod::{ID_STAND_IN, WORKSPACE_PATH};
use serde_json::Value;

use crate::Unresolved;

/// The value of `{{expression}}`, if KFP, Argo Workflows or another platform gives it one that
/// does not depend on the task's inputs or outputs.
pub(crate) fn run_value(expression: &str, task_name: &str) -> Option<Resolved> {
    let fact = || Unresolved::Other(format!("{{{{{expression}}}}}"));
    Some(match expression.trim() {
        "$.workspace_path" => Value::from(WORKSPACE_PATH).into(),
        "$.pipeline_task_name" => Value::from(task_name).into(),
        "$.pipeline_job_uuid" | "$.pipeline_task_uuid" | "workflow.uid" => {
            fact().standing_in(ID_STAND_IN)
        }
        "$.pipeline_job_create_time_utc" | "$.pipeline_job_schedule_time_utc" => {
            fact().standing_in("1970-01-01T00:00:00Z")
        }
        other if other.starts_with("$.inputs") || other.starts_with("$.outputs") => return None,
        other if other.starts_with("$.") || argo::is_variable(other) => fact().unknown(),
        _ => return None,
    })
}
