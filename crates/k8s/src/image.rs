//! Image references, as the kubelet parses them with `github.com/distribution/reference`.

const DOCKER_HUB: &str = "docker.io";

/// The parts of an image's name, as they are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reference<'a> {
    /// The registry, with its port. Docker Hub's can be left out.
    pub host: Option<&'a str>,
    /// The repository in that registry.
    pub path: &'a str,
    /// What follows the `:`.
    pub tag: Option<&'a str>,
    /// What follows the `@`. It decides the image, whatever the tag.
    pub digest: Option<&'a str>,
}

impl<'a> Reference<'a> {
    /// Splits any text. [`fault`] says whether the kubelet takes it.
    pub fn of(text: &'a str) -> Self {
        let (rest, digest) =
            text.split_once('@').map_or((text, None), |(rest, digest)| (rest, Some(digest)));
        let (name, tag) = rest
            .rsplit_once(':')
            .filter(|(_, tag)| !tag.contains(['/', ']']))
            .map_or((rest, None), |(name, tag)| (name, Some(tag)));
        let is_host = |first: &str| {
            first == "localhost"
                || first.contains(|next: char| ".:".contains(next) || next.is_ascii_uppercase())
        };
        let (host, path) = name
            .split_once('/')
            .filter(|(first, _)| is_host(first))
            .map_or((None, name), |(host, path)| (Some(host), path));
        Self { host, path, tag, digest }
    }

    /// The registry, in its one usual spelling.
    pub fn registry(&self) -> String {
        let host = self.host.unwrap_or(DOCKER_HUB).to_ascii_lowercase();
        match host.trim_end_matches(":443").trim_end_matches('.') {
            "index.docker.io" | "registry-1.docker.io" | "registry.hub.docker.com" => DOCKER_HUB,
            other => other,
        }
        .to_owned()
    }

    /// The registry and the repository in full: `docker.io/library/python` for `python:3.12`.
    pub fn repository(&self) -> String {
        let registry = self.registry();
        let is_official = registry == DOCKER_HUB && !self.path.contains('/');
        format!("{registry}/{}{}", if is_official { "library/" } else { "" }, self.path)
    }

    /// Each usual way to write [`Self::repository`].
    pub fn repository_spellings(&self) -> Vec<String> {
        let full = self.repository();
        let Some(path) = full.strip_prefix("docker.io/") else { return vec![full] };
        let paths = [Some(path), path.strip_prefix("library/").filter(|name| !name.contains('/'))];
        // Without its registry, a first part with a dot would read as another registry.
        let hosts = ["docker.io/", "index.docker.io/"]
            .into_iter()
            .chain(Reference::of(path).host.is_none().then_some(""));
        let with_paths =
            |host| paths.into_iter().flatten().map(move |path| format!("{host}{path}"));
        hosts.flat_map(with_paths).collect()
    }
}

/// Why the text is no reference.
pub fn fault(reference: &str) -> Option<&'static str> {
    if reference.contains("://") {
        return Some("it starts with a registry's host, without a scheme");
    }
    if reference.contains(char::is_whitespace) {
        return Some("it holds white space");
    }
    if reference.len() == 64 && is_lower_hex(reference) {
        return Some("it is an image's ID");
    }
    let Reference { host, path, tag, digest } = Reference::of(reference);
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
