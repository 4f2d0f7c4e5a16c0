//! Image references, as the kubelet parses them with `github.com/distribution/reference`.

/// Why the text is no reference.
pub(crate) fn fault(reference: &str) -> Option<&'static str> {
    if reference.contains("://") {
        return Some("it starts with a registry's host, without a scheme");
    }
    if reference.contains(char::is_whitespace) {
        return Some("it holds white space");
    }
    if reference.len() == 64 && is_lower_hex(reference) {
        return Some("it is an image's ID");
    }
    let (rest, digest) =
        reference.split_once('@').map_or((reference, None), |(rest, digest)| (rest, Some(digest)));
    let (name, tag) = rest
        .rsplit_once(':')
        .filter(|(_, tag)| !tag.contains(['/', ']']))
        .map_or((rest, None), |(name, tag)| (name, Some(tag)));
    let (host, path) = name
        .split_once('/')
        .filter(|(host, _)| {
            host.contains(|character: char| {
                ".:".contains(character) || character.is_ascii_uppercase()
            })
        })
        .map_or((None, name), |(host, path)| (Some(host), path));
    let faults = [
        (
            host.is_none_or(|host| is_host(host) || is_path_part(host)),
            "its registry is no host name with an optional port",
        ),
        (
            !path.contains(|character: char| character.is_ascii_uppercase()),
            "its repository has to be in lower case",
        ),
        (
            path.split('/').all(is_path_part),
            "each part of its repository has letters and digits, with `.`, `_` or `-` only between them",
        ),
        (path.len() <= 255, "its repository has over 255 characters"),
        (
            tag.is_none_or(is_tag),
            "a tag has 1 to 128 letters, digits, `_`, `.` and `-`, and neither of the last two first",
        ),
        (
            digest.is_none_or(is_digest),
            "a digest is `sha256:` and 64 lower-case hexadecimal digits",
        ),
    ];
    faults.into_iter().find(|(holds, _)| !holds).map(|(_, fault)| fault)
}

fn is_host(text: &str) -> bool {
    let is_port = |port: &str| !port.is_empty() && port.bytes().all(|byte| byte.is_ascii_digit());
    let host =
        text.rsplit_once(':').filter(|(_, port)| is_port(port)).map_or(text, |(host, _)| host);
    let is_label = |label: &str| {
        !label.is_empty()
            && label.trim_matches('-') == label
            && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    match host.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        Some(address) => address.parse::<std::net::Ipv6Addr>().is_ok(),
        None => host.split('.').all(is_label),
    }
}

fn is_path_part(part: &str) -> bool {
    let is_plain = |character: char| character.is_ascii_lowercase() || character.is_ascii_digit();
    let is_separator =
        |text: &str| matches!(text, "." | "_" | "__") || text.bytes().all(|byte| byte == b'-');
    part.starts_with(is_plain) && part.ends_with(is_plain) && part.split(is_plain).all(is_separator)
}

fn is_tag(tag: &str) -> bool {
    (1..=128).contains(&tag.len())
        && !tag.starts_with(['.', '-'])
        && tag.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte))
}

fn is_digest(digest: &str) -> bool {
    digest.split_once(':').is_some_and(|(algorithm, hash)| {
        matches!((algorithm, hash.len()), ("sha256", 64) | ("sha384", 96) | ("sha512", 128))
            && is_lower_hex(hash)
    })
}

fn is_lower_hex(text: &str) -> bool {
    text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

#[cfg(test)]
mod tests {
    use super::fault;

    #[test]
    fn the_kubelets_forms_are_accepted() {
        let pinned = format!("ghcr.io/a/b:1@sha256:{}", "0f".repeat(32));
        for image in [
            "a",
            "python:3.12",
            "localhost:5000/a__b/c--d",
            "Registry/a:V1_x",
            "[::1]:5000/a",
            &pinned,
        ] {
            assert_eq!(fault(image), None, "{image}");
        }
    }

    #[test]
    fn each_fault_is_named() {
        for (image, word) in [
            ("https://ghcr.io/a", "scheme"),
            ("a b", "white space"),
            ("ghcr.io/A", "lower case"),
            ("Python", "lower case"),
            ("ghcr.io//a", "each part"),
            ("a-", "each part"),
            ("a___b", "each part"),
            ("a:", "tag"),
            ("a:1+gpu", "tag"),
            ("a@sha256:0f", "digest"),
            ("ghcr.io:port/a", "host"),
        ] {
            assert!(
                fault(image).is_some_and(|fault| fault.contains(word)),
                "{image}: {:?}",
                fault(image)
            );
        }
    }
}
