//! A config's values as a stock backend resolves them.

use kfpod_driver::{Resolved, Severity, Values};
use kfpod_stock::argo::Tag;
use kfpod_stock::pod::{ID_STAND_IN, SERVICE_ACCOUNT, WORKSPACE_PATH};
use kfpod_stock::{Feature, Release};
use kfpod_types::InputParameterSpec;
use serde_json::Value;

use crate::Unresolved;
use crate::compose::Composer;
use crate::stock::Workflow;
use crate::walk::run_value;

pub(crate) struct StockValues<'a, 'c, 'p>(
    pub(crate) &'a Composer<'c, 'p>,
    pub(crate) &'a Workflow<'a>,
);

impl StockValues<'_, '_, '_> {
    /// Takes the place of a value that an earlier stage has refused.
    fn invalid(&self) -> Resolved {
        let value = Unresolved::invalid();
        self.0.used(&value);
        value
    }
}

impl Values for StockValues<'_, '_, '_> {
    fn input(&self, name: &str) -> Result<Resolved, String> {
        self.0.input(name)
    }

    fn task_output(&self, task: &str, key: &str) -> Result<Resolved, String> {
        self.0.task_output(task, key)
    }

    /// KFP fills in none of its own. Argo fills in its variables. Where every run's value has the
    /// same shape, it counts as known, so that the API server's rules can be applied to it.
    fn placeholder(&self, expression: &str) -> Result<Option<Resolved>, String> {
        let Self(Composer { run, .. }, workflow) = self;
        let release = workflow.release;
        if release.has(Feature::SpecsInParameters) && Tag::of(expression, release) == Tag::Refused {
            return Ok(Some(self.invalid()));
        }
        let sample = match expression.trim() {
            of_kfp if of_kfp.starts_with('$') => return Ok(None),
            "workflow.uid" => ID_STAND_IN,
            "workflow.name" => &workflow.name,
            "workflow.namespace" => {
                run.site.namespace.as_deref().unwrap_or(kfpod_stock::pod::NAMESPACE)
            }
            "workflow.serviceAccountName" => SERVICE_ACCOUNT,
            "workflow.creationTimestamp" | "workflow.creationTimestamp.RFC3339" => {
                "1970-01-01T00:00:00Z"
            }
            tag if tag.starts_with('=') || tag.starts_with("inputs.parameters.") => {
                return Ok(Some(Unresolved::Other("an Argo expression".to_owned()).unknown()));
            }
            _ => return self.0.placeholder(expression),
        };
        self.0.placeholder(expression)?;
        Ok(Some(Value::from(sample).into()))
    }

    fn parameter(&self, spec: &InputParameterSpec) -> Result<Resolved, String> {
        if self
            .0
            .task
            .scope
            .bound(spec)
            .and_then(|bound| bound.deferred)
            .is_some_and(|deferred| deferred.severity == Severity::Error)
        {
            return Ok(self.invalid());
        }
        let resolved = self.0.parameter(spec)?;
        let filled = match &resolved {
            Resolved::Value(value) if spec.as_constant().is_some() => value
                .as_str()
                .and_then(|text| constant(self.1.release, text, self.0.task.call.name)),
            _ => None,
        };
        Ok(filled.inspect(|value| self.0.used(value)).unwrap_or(resolved))
    }
}

/// What the driver makes of a string constant, if it changes it.
pub(super) fn constant(release: Release, text: &str, task: &str) -> Option<Resolved> {
    const WORKSPACE: &str = "{{$.workspace_path}}";
    if text.contains(WORKSPACE) && release.has(Feature::WorkspaceMount) {
        return Some(Value::from(text.replace(WORKSPACE, WORKSPACE_PATH)).into());
    }
    let expression = text.strip_prefix("{{")?.strip_suffix("}}")?;
    run_value(expression, task)
        .filter(|_| placeholder_feature(expression).is_some_and(|feature| release.has(feature)))
}

/// What makes the driver fill in a placeholder that is a whole constant.
pub(crate) fn placeholder_feature(expression: &str) -> Option<Feature> {
    match expression.strip_prefix("$.")? {
        "pipeline_job_name"
        | "pipeline_job_resource_name"
        | "pipeline_job_uuid"
        | "pipeline_task_name"
        | "pipeline_task_uuid" => Some(Feature::RunPlaceholders),
        "pipeline_job_create_time_utc" | "pipeline_job_schedule_time_utc" => {
            Some(Feature::TimePlaceholders)
        }
        "workspace_path" => Some(Feature::WorkspaceMount),
        _ => None,
    }
}
