//! `Set` and `Fix`, which give a pipeline back.

use kfpod_document::{Fault, Node, Text, codec, to_yaml};
use kfpod_driver::Severity;
use kfpod_pipeline::WorkLimit;
use kfpod_sdk::{Change, Editor, Error, OnConflict, SetOptions};
use kfpod_spec::Spec;
use kfpod_types::ml_pipelines::PlatformSpec;
use prost::bytes::Bytes;
use prost::{Message, Name};
use tonic::Status;

use super::check::checked;
use crate::rejection::{Rejection, of_driver, warning};
use crate::v1::pipeline::Source;
use crate::{cost, request, site, v1};

pub(crate) fn set(encoded: Bytes, limit: &WorkLimit) -> Result<v1::SetResponse, Status> {
    let v1::SetRequest { pipeline, config, extras, tasks, r#override, via_webhook, site } =
        request::decode(&encoded)?;
    let field = |tag| request::field(tag, encoded.clone());
    let mut diagnostics = Vec::new();
    let policy_bytes = site.as_ref().map_or(0, |site| site.policy.len());
    let site = site::read("site", site, &field(7), &mut diagnostics)?;
    let has_settings = config.is_some() || extras.is_some();
    if !has_settings && !via_webhook && site.policy.is_none() && site.backends.is_empty() {
        let reason = "nothing to set: give a config, extras, viaWebhook, or a site with a policy or a release";
        return Err(Rejection::of("config", reason).into());
    }
    if !has_settings && !tasks.is_empty() {
        return Err(Rejection::of("tasks", "needs a config or extras to give them").into());
    }
    let (config_bytes, extras_bytes) = (field(2), field(3));
    if let Some(config) = &config {
        refuse_loss(request::unknown_fields("config", config, &config_bytes))?;
    }
    if let Some(extras) = &extras {
        refuse_loss(request::unknown_fields("extras", extras, &extras_bytes))?;
    }
    let setting_bytes = config_bytes.len() + extras_bytes.len() + policy_bytes;
    let mut edited = Edited::open(pipeline, field(1), setting_bytes, limit)?;

    let options = SetOptions {
        tasks,
        on_conflict: if r#override { OnConflict::Override } else { OnConflict::KeepOwn },
        backend: site.backend(),
        via_webhook,
        extras,
        policy: site.policy,
        namespace: site.namespace,
    };
    let outcome =
        edited.editor.set(config.as_ref(), &options).map_err(|error| rejection(error, None))?;
    diagnostics.extend(outcome.warnings.iter().map(|text| warning("pipeline", text)));
    let change = |change: Change| v1::SetChange {
        task: change.task,
        changed: change.is_changed,
        new_secrets: change.new_secrets,
        kept: change.kept,
        widens_affinity: change.widens_affinity,
        rewritten: change.is_rewritten,
        hands_to_webhook: change.hands_to_webhook,
    };
    Ok(v1::SetResponse {
        pipeline: Some(edited.result()?),
        changes: outcome.changes.into_iter().map(change).collect(),
        diagnostics,
    })
}

pub(crate) fn fix(encoded: Bytes, limit: &WorkLimit) -> Result<v1::FixResponse, Status> {
    let v1::FixRequest { pipeline, values, site } = request::decode(&encoded)?;
    let mut diagnostics = Vec::new();
    let site = site::read("site", site, &request::field(3, encoded.clone()), &mut diagnostics)?;
    let mut edited = Edited::open(pipeline, request::field(1, encoded), 0, limit)?;
    let repairs = edited.editor.fix(&site).map_err(|error| rejection(error, None))?;
    let arguments = values.unwrap_or_default().arguments();
    let result = edited.result()?;
    // Findings in specs have no lines, since the client never sees the editor's text.
    let pipeline = if edited.is_of_specs {
        &request::read(request::source(Some(result.clone()))?)?
    } else {
        edited.editor.pipeline()
    };
    let remaining = checked(pipeline, &arguments, &site, limit, diagnostics)?;
    let repairs = repairs
        .into_iter()
        .map(|repair| v1::Repair { task: repair.task.to_string(), change: repair.change });
    Ok(v1::FixResponse {
        pipeline: Some(result),
        repairs: repairs.collect(),
        remaining: Some(remaining),
    })
}

/// A pipeline that goes back in the form in which it came.
struct Edited {
    editor: Editor,
    is_of_specs: bool,
}

impl Edited {
    /// `setting_bytes` is the size of what each task may be given.
    fn open(
        pipeline: Option<v1::Pipeline>,
        encoded: Bytes,
        setting_bytes: usize,
        limit: &WorkLimit,
    ) -> Result<Self, Rejection> {
        let (file, is_of_specs) = match request::source(pipeline)? {
            Source::File(file) => (file, false),
            Source::Specs(specs) => {
                refuse_loss(request::unknown_fields_of_specs(&specs, encoded))?;
                (to_file(specs).map_err(|fault| Rejection::of("pipeline", fault))?, true)
            }
        };
        let editor = Editor::from_bytes(file.as_slice()).map_err(|error| {
            rejection(error, Spec::text_of(&file).filter(|_| !is_of_specs).as_ref())
        })?;
        let tasks =
            editor.pipeline().outline().map_err(|error| Rejection::of("pipeline", error))?.len();
        if !cost::allows_edit(limit, setting_bytes, tasks) {
            return Err(Rejection::of("pipeline", "multiplies past the call's limit"));
        }
        Ok(Self { editor, is_of_specs })
    }

    fn result(&self) -> Result<v1::Pipeline, Rejection> {
        let file = self.editor.as_bytes();
        let source = if self.is_of_specs {
            Source::Specs(to_specs(file).map_err(|error| rejection(error, None))?)
        } else {
            Source::File(file.to_vec())
        };
        Ok(v1::Pipeline { source: Some(source) })
    }
}

fn to_file(specs: v1::Specs) -> Result<Vec<u8>, Fault> {
    let mut documents = vec![to_yaml(&codec::to_json(&specs.pipeline_spec.unwrap_or_default())?)];
    if let Some(platforms) = specs.platform_spec.filter(|spec| *spec != PlatformSpec::default()) {
        documents.push(to_yaml(&codec::to_json(&platforms)?));
    }
    Ok(documents.join("---\n").into_bytes())
}

fn to_specs(file: &[u8]) -> Result<v1::Specs, Error> {
    fn message<M: Message + Name + Default>(document: &Node) -> Result<M, Error> {
        Ok(codec::decode(document.to_json().to_string().as_bytes(), Some(codec::Encoding::Json))?
            .message)
    }
    let text = Text::decode(file)?;
    let documents = text.documents()?;
    Ok(v1::Specs {
        pipeline_spec: documents.first().map(message).transpose()?,
        platform_spec: documents.get(1).map(message).transpose()?,
    })
}

/// The result would lack each field that the server lacks.
fn refuse_loss(mut unknown_fields: Vec<v1::Diagnostic>) -> Result<(), Rejection> {
    unknown_fields.iter_mut().for_each(|field| field.set_severity(Severity::Error.into()));
    if unknown_fields.is_empty() { Ok(()) } else { Err(Rejection(unknown_fields)) }
}

fn rejection(error: Error, text: Option<&Text>) -> Rejection {
    match error {
        Error::Config(refusal) => Rejection(refusal.diagnostics.iter().map(of_driver).collect()),
        Error::Extras(faults) => request::with_lines("extras", faults, None),
        Error::Pipeline(faults) => request::with_lines("pipeline", faults, text),
        Error::Task(reason) => Rejection::of("tasks", reason),
        Error::Attach(tasks) => {
            let of_task = |(task, reason)| {
                let errors = Rejection::of("config", reason).0.into_iter();
                errors.map(move |error| v1::Diagnostic { task: String::clone(&task), ..error })
            };
            Rejection(tasks.into_iter().flat_map(of_task).collect())
        }
        Error::TooOldForWebhook(_) => Rejection::of("site.backends", error),
        Error::Io(_) => Rejection::of("pipeline", error),
    }
}
