//! `Diff`.

use std::collections::BTreeSet;

use kfpod_check::{Change, Diff, Side, TaskChange};
use kfpod_pipeline::{Pipeline, Site, WorkLimit};
use prost::bytes::Bytes;
use tonic::Status;

use crate::rejection::{Rejection, warning};
use crate::{request, site, v1};

pub(crate) fn diff(encoded: Bytes, limit: &WorkLimit) -> Result<v1::DiffResponse, Status> {
    let v1::DiffRequest { pipeline, to_pipeline, values, site, to_site } =
        request::decode(&encoded)?;
    if to_pipeline.is_none() && to_site.is_none() {
        return Err(Rejection::of("toPipeline", "is required unless there is a toSite").into());
    }
    let field = |tag| request::field(tag, encoded.clone());
    let of_new = |rejection: Rejection| rejection.moved("pipeline", "toPipeline");
    let (old, mut diagnostics) = request::pipeline(pipeline, field(1))?;
    let mut new = None;
    if to_pipeline.is_some() {
        let (pipeline, warnings) = request::pipeline(to_pipeline, field(2)).map_err(of_new)?;
        diagnostics.extend(of_new(Rejection(warnings)).0);
        new = Some(pipeline);
    }
    let before = site::read("site", site, &field(4), &mut diagnostics)?;
    let after = match to_site {
        Some(_) => site::read("toSite", to_site, &field(5), &mut diagnostics)?,
        None => before.clone(),
    };

    let given = values.unwrap_or_default().arguments();
    let known_to = |pipeline: &Pipeline| Vec::from_iter(given.known_to(pipeline).names());
    let known: BTreeSet<String> = [&old].into_iter().chain(&new).flat_map(known_to).collect();
    if let Some(name) = given.names().find(|name| !known.contains(name)) {
        let reason = format!("neither pipeline has an input or output {name:?}");
        return Err(Rejection::of("values", reason).into());
    }
    let compose = |pipeline: &Pipeline, site: &Site| {
        pipeline
            .compose_within(&given.known_to(pipeline), site.or_newest(), limit.clone())
            .map_err(Rejection::from)
    };
    let old_run = compose(&old, &before)?;
    let new_run = match &new {
        Some(new) => compose(new, &after).map_err(of_new)?,
        None => compose(&old, &after)?,
    };
    let diff = Diff::between(Side::on_backend(&old_run), Side::on_backend(&new_run));
    diagnostics.extend(diff.left_out.iter().map(|rule| warning("site.policy", rule)));
    Ok(v1::DiffResponse {
        tasks: diff.tasks.into_iter().map(task).collect(),
        old_fails: diff.fails[0],
        new_fails: diff.fails[1],
        diagnostics,
    })
}

fn task(TaskChange { task, change, errors, fields }: TaskChange) -> v1::TaskDiff {
    let change = match change {
        Change::Added => v1::TaskChange::Added,
        Change::Removed => v1::TaskChange::Removed,
        Change::Changed => v1::TaskChange::Changed,
    };
    let [old_error, new_error] = errors.map(Option::unwrap_or_default);
    let fields = fields.into_iter().map(|field| v1::FieldDiff {
        path: field.path,
        old_json: field.old.to_string(),
        new_json: field.new.to_string(),
    });
    v1::TaskDiff { task, change: change.into(), old_error, new_error, fields: fields.collect() }
}
