//! The layer of the annotation `kfpod/config`, which kfpod's webhook applies.

use kfpod_driver::k8s_openapi::api::core::v1::PodTemplateSpec;
use kfpod_driver::{Code, Diagnostic, Resolved, Settings, Severity};
use kfpod_policy::annotation::{self, WorkflowValues};
use kfpod_spec::paths;
use kfpod_types::{FieldPath, KubernetesExecutorConfig};

use super::{Composer, Layer, Origin};
use crate::{Problem, Stage, Violation};

/// The config whose labels and annotations the pod gets, and its executor.
pub(super) fn metadata_config<'a>(
    c: &Composer<'a, '_>,
) -> Option<(&'a str, &'a KubernetesExecutorConfig)> {
    let label = c.run.backend.metadata_executor(c.task)?;
    Some((label, c.task.pipeline.configs().get(label)?))
}

/// A webhook with a policy is registered for every pod of a run.
pub(super) fn reaches_webhook(c: &Composer, config: &KubernetesExecutorConfig) -> bool {
    c.run.site.policy.is_some() || annotation::has_label(config)
}

/// What the webhook will find for one of the workflow's variables.
pub(super) fn workflow_value(c: &Composer, variable: &str) -> Result<Resolved, String> {
    Ok(c.run.backend.placeholder(c, variable)?.unwrap_or(Resolved::Null))
}

/// Does what kfpod's webhook does with the annotation `kfpod/config`.
pub(super) fn apply(c: &mut Composer, pod: &mut PodTemplateSpec) {
    let Some((label, config)) = metadata_config(c) else { return };
    let Some(encoded) = annotation::of_config(config) else { return };
    let field = paths::config(label).join(&annotation::path());
    if !reaches_webhook(c, config) {
        return c.report(Problem::loss(Violation::MissingWebhookLabel, field));
    }

    let problem = |severity, code, setting: FieldPath, reason: String| {
        let (path, stage) =
            (field.clone().join(&setting), (severity == Severity::Error).then_some(Stage::Pod));
        Problem {
            stage,
            ..Problem::new(severity, Violation::Annotation { setting, code, reason }, path)
        }
    };
    match annotation::decode(encoded) {
        Err(reason) => {
            c.report(problem(Severity::Error, Code::InvalidValue, FieldPath::default(), reason))
        }
        Ok((config, has_unknown_fields)) => {
            if has_unknown_fields {
                let reason = "has unknown fields, perhaps from a newer KFP".to_owned();
                c.report(problem(
                    Severity::Warning,
                    Code::Ineffective,
                    FieldPath::default(),
                    reason,
                ));
            }
            let has_stand_in = std::cell::Cell::new(false);
            let values = WorkflowValues(|variable: &str| {
                has_stand_in.set(true);
                workflow_value(c, variable)
            });
            let applied =
                Settings::resolve(config, &values).apply_with_origins(pod, &c.run.site.defaults);
            for (pod_field, setting) in applied.origins {
                let origin = Origin::new(Layer::Annotation, field.clone().join(&setting));
                c.origins.push((pod_field, Origin { has_stand_in: has_stand_in.get(), ..origin }));
            }
            for Diagnostic { severity, code, path, within, message, .. } in applied.diagnostics {
                c.report(problem(severity, code, path.join(&within), message));
            }
        }
    }
}
