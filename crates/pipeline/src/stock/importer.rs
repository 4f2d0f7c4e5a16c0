//! An importer, which has no driver: the launcher reads its URI straight from the DAG's inputs.

use kfpod_driver::{Resolved, placeholder};
use kfpod_spec::paths;
use kfpod_stock::{Feature, Release};
use kfpod_types::InputParameterSpec;
use kfpod_types::ml_pipelines::artifact_type_schema::Kind as Schema;
use kfpod_types::ml_pipelines::pipeline_deployment_config::ImporterSpec;
use kfpod_types::ml_pipelines::task_inputs_spec::input_parameter_spec::Kind;
use kfpod_types::ml_pipelines::value_or_runtime_parameter::Value as Uri;

use super::Workflow;
use crate::violation::{ChangedValue, Importer, InvalidFile, Placeholder, Unsupported};
use crate::walk::{Bindings, Bound, Call, Log, Scope};
use crate::{Problem, Stage};

pub(super) fn import(
    workflow: &Workflow,
    log: &mut Log,
    scope: &Scope,
    call: &Call,
    (label, importer): (&str, &ImporterSpec),
    inputs: &Bindings,
    outputs: &mut Bindings,
) {
    let (release, at) = (workflow.release, paths::executor(label).field("importer"));
    let download = || at.clone().field("downloadToWorkspace");
    if importer.download_to_workspace && !release.has(Feature::WorkspaceMount) {
        let problem = Problem::loss(Unsupported::Download, download());
        log.report(call, problem.due_to(release, Feature::WorkspaceMount));
    } else if importer.download_to_workspace && workflow.workspace().is_none() {
        log.report(
            call,
            Problem::failure(Stage::Pod, InvalidFile::DownloadWithoutWorkspace, download()),
        );
    }
    let metadata = at.clone().field("metadata");
    for (path, ()) in
        workflow.pipeline.find_scalars(&metadata, |_, text| has_placeholder(text).then_some(()))
    {
        log.report(call, Problem::loss(Placeholder::InImporterMetadata, path));
    }

    let (path, uri) = match importer.artifact_uri.as_ref().and_then(|uri| uri.value.as_ref()) {
        Some(Uri::Constant(value)) => (at.field("artifactUri"), Bound::from(Resolved::from(value))),
        Some(Uri::RuntimeParameter(name)) => {
            if inputs.parameters.get(name.as_str()).is_some_and(|bound| bound.is_invalid) {
                return;
            }
            let path = call.argument_field(name);
            match uri_of(scope, call.argument(name)) {
                Ok(uri) => (path, uri),
                Err(fault) => {
                    return log.report(call, Problem::failure(Stage::Launcher, fault, path));
                }
            }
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
        log.report(call, Problem::failure(Stage::Launcher, fault, path).with_origin(origin));
    } else if has_placeholder(text) {
        let problem = Problem::loss(ChangedValue::ImporterUri(text.to_owned()), path);
        log.report(call, problem.with_origin(origin));
    }
    let image = text.strip_prefix("oci://").filter(|_| release.has(Feature::OciModels));
    outputs.artifacts.values_mut().for_each(|artifact| artifact.image = image.map(Into::into));
}

fn uri_of(scope: &Scope, argument: Option<&InputParameterSpec>) -> Result<Bound, Importer> {
    let argument = argument.ok_or(Importer::FromFormatString)?;
    match &argument.kind {
        _ if !argument.parameter_expression_selector.is_empty() => Err(Importer::FromItemField),
        Some(Kind::ComponentInputParameter(_)) => scope.bound(argument).ok_or(Importer::EmptyUri),
        Some(Kind::TaskOutputParameter(_)) => Err(Importer::FromOutput),
        _ => Err(Importer::FromFormatString),
    }
}

fn has_placeholder(text: &str) -> bool {
    placeholder::expressions(text).any(|expression| {
        expression.starts_with('$') || placeholder::leaked_channel(expression).is_some()
    })
}

fn uri_fault(release: Release, importer: &ImporterSpec, uri: &str) -> Option<Importer> {
    let schema = importer.type_schema.as_ref().and_then(|schema| schema.kind.as_ref());
    let is_model = matches!(schema, Some(Schema::SchemaTitle(title)) if title == "system.Model");
    match uri.split_once("://") {
        _ if uri.is_empty() => Some(Importer::EmptyUri),
        _ if !release.has(Feature::ImporterSchemes) => None,
        Some(("oci", _)) if release.has(Feature::OciModels) && !is_model => {
            Some(Importer::OciWithoutModel(uri.to_owned()))
        }
        Some(("oci", _)) if release.has(Feature::OciModels) => {
            importer.download_to_workspace.then(|| Importer::OciToWorkspace(uri.to_owned()))
        }
        Some(("gs" | "s3" | "minio" | "mem", rest))
            if !rest.is_empty() && !rest.starts_with(['/', '?']) =>
        {
            None
        }
        _ => Some(Importer::Scheme(uri.to_owned(), has_placeholder(uri))),
    }
}
