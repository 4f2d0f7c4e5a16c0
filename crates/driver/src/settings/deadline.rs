//! `activeDeadlineSeconds`.

use k8s_openapi::api::core::v1::PodSpec;
use kfpod_k8s::validate;

use super::SPEC;
use crate::Code;
use crate::field::At;
use crate::report::Report;
use crate::resolver::Resolver;

pub(super) fn resolve(r: &mut Resolver, seconds: i64) -> Option<i64> {
    let at = At::Top("activeDeadlineSeconds");
    if seconds < 0 {
        r.error(
            Code::NegativeDeadline,
            at,
            format!("{seconds} is negative: give 1 or more seconds, or 0 for no deadline"),
        );
    }
    if seconds <= 0 {
        return None;
    }
    r.setting(|r| r.check(at, validate::in_range(seconds, 1, i32::MAX.into()))).map(|()| seconds)
}

pub(super) fn merge(seconds: Option<i64>, spec: &mut PodSpec, report: &mut Report) {
    if seconds.is_some() {
        spec.active_deadline_seconds = seconds;
        report.trace(SPEC.field("activeDeadlineSeconds"), At::Top("activeDeadlineSeconds"));
    }
}
