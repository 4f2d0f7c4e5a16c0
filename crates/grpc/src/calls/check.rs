//! `Check`.

use kfpod_check::{Backend, Finding, Location};
use kfpod_pipeline::{Arguments, Pipeline, Site, WorkLimit};
use prost::bytes::Bytes;
use tonic::Status;

use crate::rejection::Rejection;
use crate::site::SiteFields;
use crate::{request, v1};

pub(crate) fn check(encoded: Bytes, limit: &WorkLimit) -> Result<v1::CheckResponse, Status> {
    let v1::CheckRequest { pipeline, values, backend, policy, namespace, site } =
        request::decode(&encoded)?;
    let (pipeline, mut diagnostics) =
        request::pipeline(pipeline, request::field(1, encoded.clone()))?;
    let site = SiteFields { backend, namespace, policy, defaults: None }.join(
        site,
        &request::field(6, encoded),
        &mut diagnostics,
    )?;
    Ok(checked(&pipeline, &values.unwrap_or_default().arguments(), &site, limit, diagnostics)?)
}

pub(super) fn checked(
    pipeline: &Pipeline,
    arguments: &Arguments,
    site: &Site,
    limit: &WorkLimit,
    diagnostics: Vec<v1::Diagnostic>,
) -> Result<v1::CheckResponse, Rejection> {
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
    let mut findings = kfpod_check::check_site(pipeline, arguments, site, Some(limit))?;
    kfpod_sdk::mark_fixable(pipeline, arguments, site, Some(limit), &mut findings);
    let mut failing = site.covered();
    failing.retain(|release| findings.iter().any(|finding| finding.fails_on.contains(release)));
    Ok(v1::CheckResponse {
        findings: findings.into_iter().map(finding).collect(),
        diagnostics,
        backends: names(&site.covered()),
        fails_on: names(&failing),
    })
}

fn names(releases: &[Backend]) -> Vec<String> {
    releases.iter().map(Backend::to_string).collect()
}
