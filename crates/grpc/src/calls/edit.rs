//! `Set` and `Fix`, which give a pipeline back.

use kfpod_document::Text;
use kfpod_driver::Severity;
use kfpod_pipeline::WorkLimit;
use kfpod_sdk::{Change, Editor, Error, OnConflict, SetOptions};
use kfpod_spec::Spec;
use prost::bytes::Bytes;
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
        let (editor, is_of_specs) = match request::source(pipeline)? {
            Source::File(file) => {
                let editor = Editor::from_bytes(file.as_slice());
                (editor.map_err(|error| rejection(error, Spec::text_of(&file).as_ref()))?, false)
            }
            Source::Specs(specs) => {
                refuse_loss(request::unknown_fields_of_specs(&specs, encoded))?;
                let editor = Editor::from_messages(
                    &specs.pipeline_spec.unwrap_or_default(),
                    &specs.platform_spec.unwrap_or_default(),
                );
                (editor.map_err(|error| rejection(error, None))?, true)
            }
        };
        let tasks =
            editor.pipeline().outline().map_err(|error| Rejection::of("pipeline", error))?.len();
        if !cost::allows_edit(limit, setting_bytes, tasks) {
            return Err(Rejection::of("pipeline", "multiplies past the call's limit"));
        }
        Ok(Self { editor: editor.within(limit.clone()), is_of_specs })
    }

    fn result(&self) -> Result<v1::Pipeline, Rejection> {
        let source = if self.is_of_specs {
            let (spec, platforms) =
                self.editor.to_messages().map_err(|error| rejection(error, None))?;
            let platform_spec = (!platforms.platforms.is_empty()).then_some(platforms);
            Source::Specs(v1::Specs { pipeline_spec: Some(spec), platform_spec })
        } else {
            Source::File(self.editor.as_bytes().to_vec())
        };
        Ok(v1::Pipeline { source: Some(source) })
    }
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
