//! `Render`.

use kfpod_driver::Severity;
use kfpod_pipeline::{Selection, WorkLimit};
use prost::bytes::Bytes;
use serde_json::value::to_raw_value;
use tonic::Status;

use crate::rejection::{MAX_RESPONSE_BYTES, Rejection, of_fault, of_problem, too_large};
use crate::site::SiteFields;
use crate::{request, v1};

pub(crate) fn render(encoded: Bytes, limit: &WorkLimit) -> Result<v1::RenderResponse, Status> {
    let v1::RenderRequest {
        pipeline,
        values,
        defaults,
        tasks,
        strict,
        namespace,
        backend,
        policy,
        site,
    } = request::decode(&encoded)?;
    let (pipeline, mut diagnostics) =
        request::pipeline(pipeline, request::field(1, encoded.clone()))?;
    let site = SiteFields { backend, namespace, policy, defaults }.join(
        site,
        &request::field(9, encoded),
        &mut diagnostics,
    )?;
    let run = pipeline
        .compose_within(&values.unwrap_or_default().arguments(), site, limit.clone())
        .map_err(Rejection::from)?;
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
