//! The KFP backend that each distribution of Kubeflow ships.

use crate::release::*;

/// A distribution's name, the version of it, and its backend.
type Row = (&'static str, String, Release);

/// Every name, such as `kubeflow-1.10.1`, with its backend.
pub fn distributions() -> impl Iterator<Item = (String, Release)> {
    rows().map(|(name, version, release)| (format!("{name}-{version}"), release))
}

/// The names and backends of the distributions that have this version.
pub(crate) fn with_version(number: &str) -> impl Iterator<Item = (String, Release)> {
    rows()
        .filter(move |(_, version, _)| version == number)
        .map(|(name, version, release)| (format!("{name}-{version}"), release))
}

fn rows() -> impl Iterator<Item = Row> {
    // From the README of kubeflow/manifests at each tag. A version without a patch means its last patch.
    let kubeflow = [
        ("1.8.0", V2_0_3),
        ("1.8.1", V2_0_5),
        ("1.8", V2_0_5),
        ("1.9.0", V2_2_0),
        ("1.9.1", V2_3_0),
        ("1.9", V2_3_0),
        ("1.10.0", V2_4_1),
        ("1.10.1", V2_5_0),
        ("1.10.2", V2_5_0),
        ("1.10", V2_5_0),
        ("1.11.0", V2_15_0),
        ("1.11", V2_15_0),
        ("26.03", V2_16_0),
    ];
    // The stable channels in canonical/bundle-kubeflow.
    let charmed = [("1.8", V2_0_5), ("1.9", V2_3_0), ("1.10", V2_5_0), ("1.11", V2_15_0)];
    // The file VERSION in red-hat-data-services/data-science-pipelines, which is a fork with backports.
    let openshift_ai = [
        (2, 9..=14, V2_0_5),
        (2, 15..=18, V2_2_0),
        (2, 19..=21, V2_4_0),
        (2, 22..=25, V2_5_0),
        (3, 0..=3, V2_14_3),
        (3, 4..=4, V2_16_0),
        (3, 5..=5, V2_16_1),
    ];
    let named =
        |name| move |(version, release): (&str, Release)| (name, version.to_owned(), release);
    let openshift_ai = openshift_ai.into_iter().flat_map(|(major, minors, release)| {
        minors.map(move |minor| ("openshift-ai", format!("{major}.{minor}"), release))
    });
    let others = kubeflow.map(named("kubeflow")).into_iter().chain(charmed.map(named("charmed")));
    others.chain([("0.1.5", V2_1_0)].map(named("deploykf"))).chain(openshift_ai)
}
