//! Names of objects, volumes, containers, variables and images.

use super::{Violation, require};

/// Whether `word` starts and ends with an `outer` byte, and has only those and `inner` ones.
pub(super) fn is_word(
    word: &[u8],
    outer: impl Fn(&u8) -> bool,
    inner: impl Fn(&u8) -> bool,
) -> bool {
    word.first().is_some_and(&outer)
        && word.last().is_some_and(&outer)
        && word.iter().all(|byte| outer(byte) || inner(byte))
}

fn is_dns_word(word: &[u8]) -> bool {
    is_word(word, |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9'), |&byte| byte == b'-')
}

pub(super) fn is_dns_subdomain(name: &[u8]) -> bool {
    name.len() <= 253 && name.split(|&byte| byte == b'.').all(is_dns_word)
}

pub(super) fn at_most(text: &str, limit: usize, what: &str) -> Result<(), Violation> {
    require(
        text.len() <= limit,
        text,
        format_args!("is {} bytes long, and {what} has at most {limit}", text.len()),
    )
}

/// The name of a volume, a container or a namespace.
pub fn dns_label(name: &str) -> Result<(), Violation> {
    at_most(name, 63, "this name")?;
    let help = "is not a valid name: use lower-case letters, digits and '-', with a letter or digit at each end";
    require(is_dns_word(name.as_bytes()), name, help)
}

/// The name of a secret, config map, claim, storage class, node or most other objects.
pub fn object_name(name: &str) -> Result<(), Violation> {
    at_most(name, 253, "an object's name")?;
    let help = "is not a valid object name: use lower-case letters, digits, '-' and '.', \
                with a letter or digit at each end and around each dot";
    require(is_dns_subdomain(name.as_bytes()), name, help)
}

/// The name of an environment variable.
pub fn variable_name(name: &str) -> Result<(), Violation> {
    let valid =
        !name.is_empty() && name.bytes().all(|byte| (b' '..=b'~').contains(&byte) && byte != b'=');
    require(
        valid,
        name,
        "is not a valid variable name: use one or more printable ASCII characters other than '='",
    )
}

/// A container's image. The API server checks no more than this; the kubelet parses the rest.
pub fn image(image: &str) -> Result<(), Violation> {
    require(!image.is_empty(), image, "is no image: name one, such as busybox:1.36")?;
    require(image.trim() == image, image, "is not a valid image: remove the white space around it")
}

/// A key of a secret's or a config map's data.
pub fn data_key(key: &str) -> Result<(), Violation> {
    at_most(key, 253, "a key")?;
    let valid = !key.is_empty()
        && key
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.'));
    require(valid, key, "is not a valid key: use one or more letters, digits, '-', '_' and '.'")?;
    require(
        key != "." && !key.starts_with(".."),
        key,
        "is not a valid key: it cannot be '.' or start with '..'",
    )
}
