//! Labels and annotations.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use k8s_openapi::api::core::v1::PodSpec;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kfpod_k8s::validate::{self, quote};
use kfpod_types::kfp_kubernetes::PodMetadata;

use super::{profiles, unless_empty};
use crate::Code;
use crate::field::At;
use crate::report::Report;
use crate::resolver::Resolver;

const AT: At = At::Top("podMetadata");
const METADATA: At = At::Top("metadata");

#[derive(Clone, Debug, Default)]
pub(super) struct Metadata {
    pub(super) labels: BTreeMap<String, String>,
    pub(super) annotations: BTreeMap<String, String>,
}

fn resolve(r: &mut Resolver, at: At, PodMetadata { labels, annotations }: PodMetadata) -> Metadata {
    let labels = r.map(at.field("labels"), labels, validate::label_key, validate::label_value);
    let at = at.field("annotations");
    let annotations = r.map(at, annotations, validate::annotation_key, validate::any);
    let fits = r.setting(|r| r.check(at, validate::annotation_size(&annotations)));
    Metadata { labels, annotations: fits.map(|()| annotations).unwrap_or_default() }
}

pub(super) fn resolve_for_pod(r: &mut Resolver, metadata: PodMetadata) -> Metadata {
    let mut metadata = resolve(r, AT, metadata);
    let at = AT.field("annotations");
    metadata.annotations.retain(|key, value| {
        r.setting(|r| r.check(at.key(key), validate::pod_annotation(key, value))).is_some()
    });
    metadata
}

pub(super) fn resolve_for_claim(
    r: &mut Resolver,
    at: At,
    metadata: PodMetadata,
) -> Option<ObjectMeta> {
    let Metadata { labels, annotations } = resolve(r, at, metadata);
    unless_empty(ObjectMeta {
        labels: unless_empty(labels),
        annotations: unless_empty(annotations),
        ..Default::default()
    })
}

pub(super) fn merge(
    metadata: Metadata,
    pod: &mut Option<ObjectMeta>,
    spec: &PodSpec,
    report: &mut Report,
) {
    let Metadata { labels, annotations } = metadata;
    if !labels.is_empty() {
        add(labels, pod.get_or_insert_default().labels.get_or_insert_default(), "labels", report);
    }
    if annotations.is_empty() {
        return;
    }
    let at = AT.field("annotations");
    let all = pod.get_or_insert_default().annotations.get_or_insert_default();
    for (key, value) in annotations.iter().filter(|(key, _)| !all.contains_key(*key)) {
        if let Err(violation) = profiles::check(key, value, spec) {
            report.error(Code::InvalidValue, at.key(key), violation);
        }
    }
    add(annotations, all, "annotations", report);
    if let Err(violation) = validate::annotation_size(all) {
        report.error(Code::InvalidValue, at, violation);
    }
}

/// Controllers select pods by their metadata, so the pod's own entries stand.
fn add(
    entries: BTreeMap<String, String>,
    own: &mut BTreeMap<String, String>,
    map: &'static str,
    report: &mut Report,
) {
    let (to, at) = (METADATA.field(map), AT.field(map));
    for key in entries.keys().filter(|key| !own.contains_key(*key)) {
        report.trace(to.key(key), at.key(key));
    }
    if own.is_empty() {
        *own = entries;
        return;
    }
    for (key, value) in entries {
        match own.entry(key) {
            Entry::Vacant(free) => _ = free.insert(value),
            Entry::Occupied(own) if *own.get() == value => {}
            Entry::Occupied(own) => {
                let message = format!(
                    "{} is not used: the pod's own value {} stands",
                    quote(&value),
                    quote(own.get())
                );
                report.warn(Code::Overruled, at.key(own.key()), message);
            }
        }
    }
}
