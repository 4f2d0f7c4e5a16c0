//! `Needs`.

use kfpod_pipeline::WorkLimit;
use kfpod_spec::TaskPath;
use prost::bytes::Bytes;
use tonic::Status;

use crate::rejection::Rejection;
use crate::{request, site, v1};

pub(crate) fn needs(encoded: Bytes, limit: &WorkLimit) -> Result<v1::NeedsResponse, Status> {
    let v1::NeedsRequest { pipeline, values, site } = request::decode(&encoded)?;
    let (pipeline, mut diagnostics) =
        request::pipeline(pipeline, request::field(1, encoded.clone()))?;
    let site = site::read("site", site, &request::field(3, encoded), &mut diagnostics)?;
    let needs = pipeline
        .compose_within(&values.unwrap_or_default().arguments(), site.or_newest(), limit.clone())
        .and_then(|run| run.needs())
        .map_err(Rejection::from)?;

    let paths = |tasks: &[TaskPath]| tasks.iter().map(ToString::to_string).collect();
    let objects = needs.objects.into_iter().map(|object| v1::NeededObject {
        kind: object.kind.name().to_owned(),
        name: object.name,
        keys: object.keys.into_iter().collect(),
        optional: object.is_optional,
        tasks: paths(&object.tasks),
    });
    let images = needs
        .images
        .into_iter()
        .map(|(name, tasks)| v1::NeededImage { name, tasks: paths(&tasks) });
    let peaks = needs.peaks.into_iter().map(|(resource, peak)| v1::Peak {
        resource,
        amount: peak.amount,
        tasks: paths(&peak.tasks),
    });
    Ok(v1::NeedsResponse {
        objects: objects.collect(),
        images: images.collect(),
        peaks: peaks.collect(),
        unknown: needs.unknown.into_iter().collect(),
        diagnostics,
    })
}
