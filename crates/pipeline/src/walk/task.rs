//! One run of a task that has a container.

use std::rc::Rc;

use kfpod_driver::{Diagnostic, Resolved, Values, placeholder};
use kfpod_types::ml_pipelines::pipeline_deployment_config::PipelineContainerSpec;
use kfpod_types::{FieldPath, InputParameterSpec, KubernetesExecutorConfig};

use super::scope::{Bindings, Scope};
use super::{Call, run_value};
use crate::{Cause, Pipeline, Problem, names, paths};

/// What a task does on Kubernetes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    /// It runs a pod.
    RunPod,
    /// It makes a persistent volume claim.
    CreateClaim,
    /// It deletes one.
    DeleteClaim,
}

/// One iteration of a task, with its inputs resolved.
///
/// As [`Values`], it resolves the references and placeholders of its own config.
#[derive(Debug)]
pub struct Task<'p> {
    pub(crate) pipeline: &'p Pipeline,
    pub(crate) scope: Rc<Scope<'p>>,
    pub(crate) call: Call<'p>,
    pub(crate) inputs: Bindings<'p>,
    pub(crate) label: &'p str,
    pub(crate) container: &'p PipelineContainerSpec,
    pub(crate) claim_name: Option<Resolved>,
}

impl<'p> Task<'p> {
    /// The task names from the root, with iterations in brackets: `for-loop-2[0]/train`.
    pub fn path(&self) -> &str {
        &self.call.path
    }

    /// What it does.
    pub fn action(&self) -> Action {
        match self.container.image.as_str() {
            "argostub/createpvc" => Action::CreateClaim,
            "argostub/deletepvc" => Action::DeleteClaim,
            _ => Action::RunPod,
        }
    }

    /// Whether it is in a branch that is known not to run, or in a loop over no items. The values
    /// that come into such a branch count as unknown.
    pub fn is_ruled_out(&self) -> bool {
        self.call.is_ruled_out
    }

    /// Whether other iterations of it can run at the same time.
    pub fn is_parallel(&self) -> bool {
        self.call.is_parallel
    }

    /// The label of its executor.
    pub fn executor(&self) -> &'p str {
        self.label
    }

    /// Its container as it is written, and that field.
    pub fn container_spec(&self) -> (FieldPath, &'p PipelineContainerSpec) {
        (paths::container(self.label), self.container)
    }

    /// Its whole Kubernetes config as it is written, and that field.
    pub fn config(&self) -> Option<(FieldPath, &'p KubernetesExecutorConfig)> {
        self.pipeline.configs.get(self.label).map(|config| (paths::config(self.label), config))
    }

    /// One of the task's own inputs, which is what a placeholder names.
    pub fn own_input(&self, name: &str) -> Result<&Resolved, String> {
        let inputs = &self.inputs.parameters;
        let missing = || {
            format!(
                "the task has no input {name:?}{}",
                names::suggestion(name, inputs.keys().copied())
            )
        };
        inputs.get(name).map(|bound| &bound.value).ok_or_else(missing)
    }

    /// Where the value of one of the task's own inputs is written.
    pub fn origin_of_input(&self, name: &str) -> Option<FieldPath> {
        self.inputs.parameters.get(name)?.origin.as_deref().cloned()
    }

    /// Ties a diagnostic about the task's config to the pipeline's file.
    #[allow(deprecated)]
    pub fn problem(&self, diagnostic: &Diagnostic) -> Problem {
        use kfpod_types::kfp_kubernetes::pvc_mount::PvcReference;
        let field = paths::config(self.label).join(&diagnostic.path);
        let config = self.pipeline.configs.get(self.label);
        let parameter = config.and_then(|config| {
            config.parameters().into_iter().find(|(path, _)| *path == diagnostic.path)
        });
        let origin = match (parameter, diagnostic.path.segments()) {
            (Some((_, constant)), _) if constant.as_constant().is_some() => {
                Some(field.clone().field("runtimeValue").field("constant"))
            }
            (Some((_, reference)), _) => self.scope.origin(reference).as_deref().cloned(),
            (None, [_, kfpod_types::Segment::Index(index), kfpod_types::Segment::Field(name)])
                if name == "componentInputParameter" =>
            {
                match config.and_then(|config| config.pvc_mount.get(*index)?.pvc_reference.as_ref())
                {
                    Some(PvcReference::ComponentInputParameter(name)) => {
                        self.scope.origin(&InputParameterSpec::input(name)).as_deref().cloned()
                    }
                    _ => None,
                }
            }
            _ => None,
        };
        let problem = Problem::new(
            diagnostic.severity,
            Cause::Value(diagnostic.code),
            field.join(&diagnostic.within),
            &diagnostic.message,
        );
        Problem {
            origin: origin.map(|origin| origin.join(&diagnostic.within)),
            ..problem.of_task(self.path())
        }
    }
}

impl Values for Task<'_> {
    fn input(&self, name: &str) -> Result<Resolved, String> {
        self.scope.input(name)
    }

    fn task_output(&self, task: &str, key: &str) -> Result<Resolved, String> {
        self.scope.task_output(task, key)
    }

    fn placeholder(&self, expression: &str) -> Result<Option<Resolved>, String> {
        let Some(name) = placeholder::input_name(expression) else {
            return Ok(run_value(expression, self.call.name));
        };
        // The SDK adds no task input for a placeholder in a config, so the DAG's inputs count too.
        let of_dag = || {
            self.scope
                .input(name)
                .or_else(|_| self.scope.input(name.trim_start_matches("pipelinechannel--")))
        };
        self.own_input(name).cloned().or_else(|reason| of_dag().map_err(|_| reason)).map(Some)
    }
}
