//! The release of KFP that an image is of.

use kfpod_k8s::image::Reference;

use crate::Release;

/// The release of one of KFP's images. The tags of OpenShift AI's images count its own versions,
/// and those of Open Data Hub its operator's.
pub fn release_of_image(image: &str) -> Option<Release> {
    let Reference { path, tag, .. } = Reference::of(image);
    let (tag, name) = (tag?, path.rsplit('/').next()?);
    let of_openshift = tag.strip_prefix("rhoai-").or(name.starts_with("odh-").then_some(tag));
    match of_openshift {
        Some(version) => {
            let mut parts = version.trim_start_matches('v').split(['.', '-']);
            format!("openshift-ai-{}.{}", parts.next()?, parts.next()?).parse().ok()
        }
        None if name.starts_with("ds-pipelines") => None,
        None => release_of_tag(tag),
    }
}

/// The release with this number. A rebuild adds a suffix, as in `2.5.0-8f2a1c7`.
/// A pre-release is not yet that release.
pub fn release_of_tag(tag: &str) -> Option<Release> {
    let (number, suffix) = tag.split_once('-').unwrap_or((tag, ""));
    let is_early = ["alpha", "beta", "rc"].iter().any(|word| suffix.starts_with(word));
    number.parse().ok().filter(|_| !is_early)
}
