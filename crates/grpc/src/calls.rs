//! The three calls, from an encoded request to a response.

use kfpod_check::{Backend, Finding, Location};
use kfpod_document::{Node, Text};
use kfpod_driver::{Code, Diagnostic, Settings, Severity};
use kfpod_pipeline::{Pipeline, Run, Selection, Site, WorkLimit};
use prost::bytes::Bytes;
use serde_json::Value;
use serde_json::value::to_raw_value;
use tonic::Status;

use crate::rejection::{
    MAX_RESPONSE_BYTES, Rejection, diagnostic, of_fault, of_problem, too_large,
};
use crate::{cost, request, v1};

pub(crate) fn apply(encoded: Bytes, limit: &WorkLimit) -> Result<v1::ApplyResponse, Status> {
    let v1::ApplyRequest { config, pod, values, defaults, container } = request::decode(&encoded)?;
    let setting_bytes = encoded.len().saturating_sub(pod.len());
    let config = config.unwrap_or_default();
    let mut diagnostics =
        request::unknown_fields("config", &config, &request::first_field(encoded));
    let text = Text::decode(pod.as_bytes()).map_err(|fault| Rejection::of("pod", fault))?;
    let documents =
        text.documents().map_err(|fault| request::with_lines("pod", fault.into(), Some(&text)))?;
    let mut manifest =
        kfpod_driver::manifest_of(documents.iter().map(Node::to_json).collect::<Vec<Value>>());
    if !cost::allows_apply(limit, setting_bytes, &manifest) {
        return Err(Rejection::of("config", "multiplies past the call's limit").into());
    }

    let mut options = defaults.unwrap_or_default().options();
    options.container = (!container.is_empty()).then_some(container);
    let outcome = Settings::resolve(config, &values.unwrap_or_default().parameters())
        .apply_json(&mut manifest, &options);
    diagnostics.extend(
        outcome
            .map_err(|refusal| Rejection(refusal.diagnostics.iter().map(of_driver).collect()))?
            .iter()
            .map(of_driver),
    );
    Ok(v1::ApplyResponse { pod_json: manifest.to_string(), diagnostics })
}

fn of_driver(reported: &Diagnostic) -> v1::Diagnostic {
    let field = match reported.code {
        Code::InvalidPod => "pod",
        Code::InvalidValue if reported.path.segments().is_empty() => "defaults",
        _ => "config",
    };
    diagnostic(
        reported.severity,
        field,
        &reported.path.clone().join(&reported.within),
        &reported.message,
    )
}

pub(crate) fn render(encoded: Bytes, limit: &WorkLimit) -> Result<v1::RenderResponse, Status> {
    let v1::RenderRequest { pipeline, values, defaults, tasks, strict, namespace, backend, policy } =
        request::decode(&encoded)?;
    let (pipeline, mut diagnostics) = request::pipeline(pipeline, encoded)?;
    let site = Site {
        backends: releases(&backend)?,
        namespace: (!namespace.is_empty()).then_some(namespace),
        policy: request::policy(&policy)?,
        defaults: defaults.unwrap_or_default().options(),
        ..Site::default()
    };
    let run = compose(&pipeline, values, site, limit)?;
    // Each pod is kept only as its JSON, and the work ends as soon as the response is too large.
    let mut bytes = 0;
    let list = run.render(&Selection { tasks, strict, ..Selection::default() }, |manifest, _| {
        let json = to_raw_value(&manifest).ok();
        bytes += json.as_ref().map_or(0, |json| json.get().len());
        if bytes > MAX_RESPONSE_BYTES {
            limit.cancel();
        }
        json
    });
    if bytes > MAX_RESPONSE_BYTES {
        return Err(too_large("the response", MAX_RESPONSE_BYTES));
    }
    let list = list.map_err(Rejection::from)?;
    diagnostics.extend(
        pipeline
            .unknown_fields()
            .iter()
            .map(|fault| of_fault(Severity::Warning, "pipeline", fault)),
    );
    diagnostics.extend(list.problems.iter().map(of_problem));
    Ok(v1::RenderResponse {
        list_json: serde_json::to_string(&list)
            .map_err(|error| Rejection::of("pipeline", error))?,
        diagnostics,
    })
}

fn compose(
    pipeline: &Pipeline,
    values: Option<v1::Values>,
    site: Site,
    limit: &WorkLimit,
) -> Result<Run, Rejection> {
    Ok(pipeline.compose_within(&values.unwrap_or_default().arguments(), site, limit.clone())?)
}

fn releases(names: &str) -> Result<Vec<Backend>, Rejection> {
    let releases = names.split_terminator(',').map(str::parse);
    releases.collect::<Result<_, _>>().map_err(|reason| Rejection::of("backend", reason))
}

pub(crate) fn check(encoded: Bytes, limit: &WorkLimit) -> Result<v1::CheckResponse, Status> {
    let v1::CheckRequest { pipeline, values, backend, policy, namespace } =
        request::decode(&encoded)?;
    let backends = releases(&backend)?;
    let (pipeline, diagnostics) = request::pipeline(pipeline, encoded)?;

    let location = |at: Location| {
        let position =
            |number: usize| if at.is_in_text() { number.try_into().unwrap_or(u32::MAX) } else { 0 };
        v1::Location {
            field: at.path.to_string(),
            line: position(at.line),
            column: position(at.column),
        }
    };
    let finding = |finding: Finding| v1::Finding {
        rule: finding.name(),
        severity: v1::Severity::from(finding.severity).into(),
        message: finding.message,
        help: finding.help,
        task: finding.task.unwrap_or_default().to_string(),
        tasks: finding.tasks.iter().map(ToString::to_string).collect(),
        stage: finding.stage.map(|stage| stage.to_string()).unwrap_or_default(),
        location: Some(location(finding.location)),
        origin: finding.origin.map(location),
        backends: names(&finding.backends),
        fixable: finding.is_fixable,
    };
    let site = Site {
        backends,
        namespace: (!namespace.is_empty()).then_some(namespace),
        policy: request::policy(&policy)?,
        ..Site::default()
    };
    let arguments = values.unwrap_or_default().arguments();
    let mut findings = kfpod_check::check_site(&pipeline, &arguments, &site, Some(limit))
        .map_err(Rejection::from)?;
    kfpod_sdk::mark_fixable(&pipeline, &arguments, &site, Some(limit), &mut findings);
    Ok(v1::CheckResponse {
        findings: findings.into_iter().map(finding).collect(),
        diagnostics,
        backends: names(&site.covered()),
    })
}

fn names(releases: &[Backend]) -> Vec<String> {
    releases.iter().map(Backend::to_string).collect()
}
