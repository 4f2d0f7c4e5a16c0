//! Releases in a sentence.

use kfpod_stock::{Release, kubeflow_versions};

/// As in `KFP 2.5.0 (Kubeflow 1.10) and 2.14.4`.
pub(crate) fn named(releases: &[Release]) -> String {
    let name = |release: &Release| {
        let versions: Vec<String> = kubeflow_versions(*release).collect();
        match (release.upstream() == *release, versions.is_empty()) {
            (false, _) => format!("{release} ({})", release.name()),
            (true, true) => release.to_string(),
            (true, false) => format!("{release} (Kubeflow {})", versions.join(", ")),
        }
    };
    match releases.iter().map(name).collect::<Vec<_>>().as_slice() {
        [first @ .., last] if !first.is_empty() => format!("KFP {} and {last}", first.join(", ")),
        only => format!("KFP {}", only.concat()),
    }
}
