//! The KFP backend that each distribution of Kubeflow ships.

use crate::feature::Feature::*;
use crate::release::*;

/// A distribution's name, the version of it, and its backend.
type Row = (&'static str, String, Release);

/// Every name, such as `kubeflow-1.10.1`, with its backend.
pub fn distributions() -> impl Iterator<Item = (String, Release)> {
    rows().map(|(name, version, release)| (format!("{name}-{version}"), release))
}

/// The versions of Kubeflow, without their patches, that ship some patch of this release.
pub fn kubeflow_versions(release: Release) -> impl Iterator<Item = String> {
    let is_wanted = move |(name, version, shipped): &Row| {
        *name == "kubeflow" && version.matches('.').count() == 1 && shipped.is_of_line(release)
    };
    rows().filter(is_wanted).map(|(_, version, _)| version)
}

/// The names and backends of the distributions that have this version.
pub(crate) fn with_version(number: &str) -> impl Iterator<Item = (String, Release)> {
    rows()
        .filter(move |(_, version, _)| version == number)
        .map(|(name, version, release)| (format!("{name}-{version}"), release))
}

fn rows() -> impl Iterator<Item = Row> {
    // From the README of kubeflow/manifests at each tag. Before 26.03, a version without a patch means its last patch.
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
        ("26.03.0", V2_16_0),
        ("26.03.1", V2_16_1),
        ("26.03", V2_16_0),
    ];
    // The stable channels in canonical/bundle-kubeflow.
    let charmed = [("1.8", V2_0_5), ("1.9", V2_3_0), ("1.10", V2_5_0), ("1.11", V2_15_0)];
    // The file VERSION in red-hat-data-services/data-science-pipelines, and what the head of each branch has backported.
    let first_settings = [Tolerations, ConfigMaps, ImagePull, TaskDeadline, FieldPathVariables];
    let command = [PipelineDeadline, DriverFillsCommand, CommandLosesDefaults];
    let openshift_ai = [
        (2, 9..=14, V2_0_5.with_backports(&first_settings)),
        (2, 15..=18, V2_2_0),
        (2, 19..=19, V2_4_0),
        (2, 20..=21, V2_4_0.with_backports(&[ConfigParameters])),
        (2, 22..=25, V2_5_0.with_backports(&[Collected])),
        (3, 0..=3, V2_14_3.with_backports(&[OptionalVariables, WorkspaceMount, Passthrough])),
        (3, 4..=4, V2_16_0.with_backports(&command)),
        (3, 5..=5, V2_16_1.with_backports(&command)),
    ];
    let named =
        |name| move |(version, release): (&str, Release)| (name, version.to_owned(), release);
    let openshift_ai = openshift_ai.into_iter().flat_map(|(major, minors, release)| {
        minors.map(move |minor| ("openshift-ai", format!("{major}.{minor}"), release))
    });
    let others = kubeflow.map(named("kubeflow")).into_iter().chain(charmed.map(named("charmed")));
    others.chain([("0.1.5", V2_1_0)].map(named("deploykf"))).chain(openshift_ai)
}
