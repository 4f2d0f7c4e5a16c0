//! Labels, annotations and the pod's own fields.

use std::collections::BTreeMap;

use super::names::{at_most, is_dns_subdomain, is_word};
use super::{Violation, one_of, require};

/// With a container's name after it, the annotation that gives that container an AppArmor profile.
pub const APPARMOR_PREFIX: &str = "container.apparmor.security.beta.kubernetes.io/";

fn is_label_word(word: &[u8]) -> bool {
    word.len() <= 63
        && is_word(word, u8::is_ascii_alphanumeric, |byte| matches!(byte, b'-' | b'_' | b'.'))
}

pub(super) fn is_qualified_name(text: &str) -> bool {
    let bytes = text.as_bytes();
    match bytes.iter().position(|&byte| byte == b'/') {
        Some(slash) => is_dns_subdomain(&bytes[..slash]) && is_label_word(&bytes[slash + 1..]),
        None => is_label_word(bytes),
    }
}

const KEY_HELP: &str = "is not a valid key: use up to 63 letters, digits, '-', '_' and '.', with a letter or digit \
                        at each end, after an optional lower-case prefix such as example.com/";

/// The key of a label, a node selector or a taint.
pub fn label_key(key: &str) -> Result<(), Violation> {
    require(is_qualified_name(key), key, KEY_HELP)
}

/// The value of a label, a node selector or a taint. It may be empty.
pub fn label_value(value: &str) -> Result<(), Violation> {
    at_most(value, 63, "a label's value")?;
    let help = "is not a valid label value: use letters, digits, '-', '_' and '.', with a letter or digit at each end";
    require(value.is_empty() || is_label_word(value.as_bytes()), value, help)
}

/// The key of an annotation: a label's key, in any letter case.
pub fn annotation_key(key: &str) -> Result<(), Violation> {
    require(is_qualified_name(key) || is_qualified_name(&key.to_ascii_lowercase()), key, KEY_HELP)
}

/// All of an object's annotations together.
pub fn annotation_size(annotations: &BTreeMap<String, String>) -> Result<(), Violation> {
    const LIMIT: usize = 256 << 10;
    let size: usize = annotations.iter().map(|(key, value)| key.len() + value.len()).sum();
    if size > LIMIT {
        return Err(Violation(format!(
            "the annotations come to {size} bytes, and an object holds at most {LIMIT}"
        )));
    }
    Ok(())
}

/// The annotations of a pod whose value the API server reads.
pub fn pod_annotation(key: &str, value: &str) -> Result<(), Violation> {
    let local_profile = value.strip_prefix("localhost/");
    if key == "controller.kubernetes.io/pod-deletion-cost" {
        let plain = !value.starts_with('+') && (value == "0" || !value.starts_with('0'));
        require(
            plain && value.parse::<i32>().is_ok(),
            value,
            "is not a deletion cost: use a whole number of 32 bits",
        )
    } else if key == "kubernetes.io/config.mirror" {
        Err(Violation::new(key, "marks a kubelet's static pod; remove it"))
    } else if key == "scheduler.alpha.kubernetes.io/tolerations" {
        Err(Violation::new(key, "is no longer read by the scheduler; use tolerations"))
    } else if key == "seccomp.security.alpha.kubernetes.io/pod"
        || key.starts_with("container.seccomp.security.alpha.kubernetes.io/")
    {
        match local_profile {
            Some(path) => super::sub_path(path),
            None => one_of(
                value,
                &["runtime/default", "docker/default", "unconfined", "localhost/PROFILE"],
            ),
        }
    } else if key.starts_with(APPARMOR_PREFIX) && !value.is_empty() && local_profile.is_none() {
        one_of(value, &["runtime/default", "unconfined", "localhost/PROFILE"])
    } else {
        Ok(())
    }
}

/// A field that the downward API offers to an environment variable.
pub fn field_path(path: &str) -> Result<(), Violation> {
    const FIELDS: [&str; 11] = [
        "metadata.name",
        "metadata.namespace",
        "metadata.uid",
        "metadata.labels['KEY']",
        "metadata.annotations['KEY']",
        "spec.nodeName",
        "spec.serviceAccountName",
        "status.hostIP",
        "status.hostIPs",
        "status.podIP",
        "status.podIPs",
    ];
    match path.strip_suffix("']").and_then(|rest| rest.split_once("['")) {
        Some(("metadata.labels", key)) => label_key(key),
        Some(("metadata.annotations", key)) => annotation_key(key),
        // The API server still takes this old name of spec.nodeName.
        _ if path == "spec.host" => Ok(()),
        _ => one_of(path, &FIELDS),
    }
}
