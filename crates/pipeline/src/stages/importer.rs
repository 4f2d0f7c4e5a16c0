//! An importer, which has no driver: the launcher reads its URI straight from the DAG's inputs.

use kfpod_driver::{Code, Resolved, placeholder};
use kfpod_stock::{Feature, Release};
use kfpod_types::ml_pipelines::artifact_type_schema::Kind as Schema;
use kfpod_types::ml_pipelines::pipeline_deployment_config::ImporterSpec;
use kfpod_types::ml_pipelines::task_inputs_spec::input_parameter_spec::Kind;
use kfpod_types::ml_pipelines::value_or_runtime_parameter::Value as Uri;

use crate::walk::{Bindings, Bound, Call, Scope, Walker};
use crate::{Problem, Stage, StockCause, paths};

impl<'p> Walker<'_, 'p> {
    pub(crate) fn import(
        &mut self,
        scope: &Scope<'p>,
        call: &Call<'p>,
        (label, importer): (&str, &ImporterSpec),
        inputs: &Bindings,
        outputs: &mut Bindings,
    ) {
        let Some(release) = self.release() else { return };
        let at = paths::executor(label).field("importer");
        if importer.download_to_workspace && !release.has(Feature::WorkspaceMount) {
            let problem = Problem::loss(
                StockCause::UnsupportedField,
                at.clone().field("downloadToWorkspace"),
                format!("KFP {release} downloads nothing to the workspace"),
            );
            self.report(call, problem.due_to(release, Feature::WorkspaceMount));
        } else if importer.download_to_workspace
            && self.workflow.and_then(|workflow| workflow.workspace(self.pipeline)).is_none()
        {
            let message = "the importer downloads to the workspace, and the run has none";
            self.report(
                call,
                Problem::failure(
                    Stage::Pod,
                    StockCause::InvalidWorkspace,
                    at.clone().field("downloadToWorkspace"),
                    message,
                ),
            );
        }
        for (path, ()) in self.pipeline.find_scalars(&at.clone().field("metadata"), |_, text| {
            has_placeholder(text).then_some(())
        }) {
            self.report(
                call,
                Problem::loss(
                    Code::UnfilledPlaceholder,
                    path,
                    "an importer fills in no placeholder, so its metadata holds this as text",
                ),
            );
        }

        let (path, uri) = match importer.artifact_uri.as_ref().and_then(|uri| uri.value.as_ref()) {
            Some(Uri::Constant(value)) => {
                (at.field("artifactUri"), Bound::from(Resolved::from(value)))
            }
            Some(Uri::RuntimeParameter(name)) => {
                let (path, argument) = (call.argument_field(name), call.argument(name));
                let fault = match argument.and_then(|argument| argument.kind.as_ref()) {
                    _ if inputs
                        .parameters
                        .get(name.as_str())
                        .is_some_and(|bound| bound.is_invalid) =>
                    {
                        return;
                    }
                    _ if argument.is_some_and(|argument| {
                        !argument.parameter_expression_selector.is_empty()
                    }) =>
                    {
                        "a field of a loop's item"
                    }
                    Some(Kind::ComponentInputParameter(_)) => "",
                    Some(Kind::TaskOutputParameter(_)) => "a task's output",
                    _ => "an f-string",
                };
                let Some(uri) = argument
                    .and_then(|argument| scope.bound(argument))
                    .filter(|_| fault.is_empty())
                else {
                    let message = format!(
                        "an importer takes its URI only from a constant or from an input of its own pipeline, and not from {fault}"
                    );
                    return self.report(
                        call,
                        Problem::failure(
                            Stage::Launcher,
                            StockCause::ImporterSource,
                            path,
                            message,
                        ),
                    );
                };
                (path, uri)
            }
            _ => return,
        };
        let text = match &uri.value {
            Resolved::Unknown(_) => return,
            Resolved::Value(value) => value.as_str().unwrap_or_default(),
            Resolved::Null => "",
        };
        let origin = uri.origin.as_deref().cloned();
        if let Some(fault) = uri_fault(release, importer, text) {
            let cause = if has_placeholder(text) {
                StockCause::ImporterSource
            } else {
                StockCause::ImporterUri
            };
            self.report(
                call,
                Problem::failure(
                    Stage::Launcher,
                    cause,
                    path,
                    format!("KFP cannot import {text:?}: {fault}"),
                )
                .with_origin(origin),
            );
        } else if has_placeholder(text) {
            let message = format!(
                "an importer fills in no placeholder, so the artifact's URI is the text {text:?}"
            );
            self.report(
                call,
                Problem::loss(StockCause::FormatString, path, message).with_origin(origin),
            );
        }
        let image = text.strip_prefix("oci://").filter(|_| release.has(Feature::OciModels));
        outputs.artifacts.values_mut().for_each(|artifact| artifact.image = image.map(Into::into));
    }
}

fn has_placeholder(text: &str) -> bool {
    placeholder::expressions(text).any(|expression| {
        expression.starts_with('$') || placeholder::leaked_channel(expression).is_some()
    })
}

fn uri_fault(release: Release, importer: &ImporterSpec, uri: &str) -> Option<&'static str> {
    let is_model = matches!(importer.type_schema.as_ref().and_then(|schema| schema.kind.as_ref()), Some(Schema::SchemaTitle(title)) if title == "system.Model");
    match uri.split_once("://") {
        _ if uri.is_empty() => Some("it needs a string with a URI"),
        _ if !release.has(Feature::ImporterSchemes) => None,
        Some(("oci", _)) if release.has(Feature::OciModels) && !is_model => {
            Some("only a dsl.Model can come from an OCI registry")
        }
        Some(("oci", _)) if release.has(Feature::OciModels) => {
            importer.download_to_workspace.then_some("an OCI image cannot go to the workspace")
        }
        Some(("gs" | "s3" | "minio" | "mem", rest))
            if !rest.is_empty() && !rest.starts_with(['/', '?']) =>
        {
            None
        }
        _ => Some("the URI has to start with gs://, s3:// or minio://, and a bucket"),
    }
}
