//! Names for what is rendered.

use std::hash::Hasher;

/// `prefix-name` as a DNS label. Where that loses a part of `name`, a hash keeps it unique.
pub(crate) fn label(prefix: &str, name: &str) -> String {
    const MAX: usize = 63;
    let (prefix, slug) = (slug(prefix), slug(name));
    let plain = [prefix.as_str(), slug.as_str()].join("-");
    let plain = plain.trim_matches('-');
    if slug == name && !slug.is_empty() && plain.len() <= MAX {
        return plain.to_owned();
    }
    // The end of a task's path says the most, so the start is what gets cut.
    let tail = plain[plain.len().saturating_sub(MAX - 11)..].trim_start_matches('-');
    format!("{tail}-{:010x}", hash(name) >> 24).trim_start_matches('-').to_owned()
}

/// Lower-case letters and digits, with one `-` for each run of anything else.
pub(crate) fn slug(text: &str) -> String {
    let mut slug = String::with_capacity(text.len());
    let words = text.as_bytes().split(|byte| !byte.is_ascii_alphanumeric());
    for word in words.filter(|word| !word.is_empty()) {
        slug.extend((!slug.is_empty()).then_some('-'));
        slug.extend(word.iter().map(|byte| char::from(byte.to_ascii_lowercase())));
    }
    slug
}

/// A hash that is the same in every release, unlike the standard library's.
pub(crate) fn hash(text: &str) -> u64 {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(text.as_bytes());
    // FNV mixes the last bytes into the low bits only.
    hasher.write_u64(0);
    hasher.finish()
}
