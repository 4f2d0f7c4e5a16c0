//! Refuses an edit that gives a task an error which it did not have.

use std::collections::BTreeSet;

use kfpod_driver::k8s_openapi::api::core::v1::PodTemplateSpec;
use kfpod_driver::{Diagnostic, Options, Settings, Severity};
use kfpod_pipeline::{Action, without_iterations};
use kfpod_types::KubernetesExecutorConfig;
use kfpod_types::ml_pipelines::task_inputs_spec::input_parameter_spec::Kind;

use super::Editor;
use super::graph::Graph;
use crate::Error;

impl Editor {
    /// Like [`Self::edited`], unless a task's settings no longer go together.
    pub(super) fn checked(&self, graph: Graph) -> Result<Option<Self>, Error> {
        let Some(edited) = self.edited(graph)? else { return Ok(None) };
        let errors = edited.errors()?;
        let known = if errors.is_empty() { BTreeSet::new() } else { self.errors()? };
        let new: Vec<_> = errors.difference(&known).cloned().collect();
        if new.is_empty() { Ok(Some(edited)) } else { Err(Error::Attach(new)) }
    }

    /// What the driver refuses in each task, with the pipeline's defaults.
    fn errors(&self) -> Result<BTreeSet<(String, String)>, Error> {
        let mut errors = BTreeSet::new();
        for task in self.tasks()? {
            let mut found: Vec<String> = task
                .claim()
                .into_iter()
                .flat_map(|(_, problems)| problems)
                .map(|problem| problem.message)
                .collect();
            if let Some(config) = task.pod_config().filter(|_| task.action() == Action::RunPod) {
                let mut pod = PodTemplateSpec { spec: Some(task.base_pod().0), metadata: None };
                let refusal = Settings::resolve((*config).clone(), &task)
                    .apply(&mut pod, &Options::default())
                    .err();
                let diagnostics = refusal.into_iter().flat_map(|refusal| refusal.diagnostics);
                found.extend(
                    diagnostics
                        .filter(|diagnostic| diagnostic.severity == Severity::Error)
                        .map(|error| explain(&error, &config)),
                );
            }
            errors.extend(found.into_iter().map(|error| (without_iterations(task.path()), error)));
        }
        Ok(errors)
    }
}

/// Says where a refused value comes from, when the config only names an input.
fn explain(error: &Diagnostic, config: &KubernetesExecutorConfig) -> String {
    let parameters = config.parameters();
    let parameter =
        parameters.iter().find(|(field, _)| error.path.segments().starts_with(field.segments()));
    match parameter.and_then(|(_, parameter)| parameter.kind.as_ref()) {
        Some(Kind::ComponentInputParameter(input)) => {
            format!(
                "{error} (the input {:?} has this value by default)",
                input.trim_start_matches("pipelinechannel--")
            )
        }
        _ => error.to_string(),
    }
}
