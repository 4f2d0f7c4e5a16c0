//! Finds text that is plainly a credential, and masks it in what people and CI get to read.

use std::borrow::Cow;
use std::ops::{Range, RangeInclusive};

/// What each is, its prefixes, and how many characters follow them.
const TOKENS: [(&str, &[&str], RangeInclusive<usize>); 10] = [
    ("a GitHub token", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], 36..=76),
    ("a GitHub token", &["github_pat_"], 60..=255),
    ("a GitLab token", &["glpat-"], 20..=255),
    ("a Hugging Face token", &["hf_"], 34..=40),
    ("an AWS access key", &["AKIA", "ASIA"], 16..=16),
    ("a Google API key", &["AIza"], 35..=35),
    ("a Slack token", &["xoxb-", "xoxp-", "xoxa-"], 24..=255),
    ("an API key", &["sk-proj-", "sk-ant-", "sk-svcacct-"], 40..=255),
    ("a Stripe key", &["sk_live_", "rk_live_"], 24..=255),
    ("a PyPI token", &["pypi-AgE"], 50..=1000),
];
const SHORTEST: usize = 20;
const PEM: &str = "PRIVATE KEY-----";

/// What kind of credential the text holds.
pub fn credential_kind(text: &str) -> Option<&'static str> {
    if text.len() < SHORTEST {
        return None;
    }
    let has_key = text.contains(PEM)
        && text.split(PEM).nth(1).is_some_and(|body| {
            body.as_bytes().split(|byte| !is_base64(*byte)).take(8).any(|line| line.len() >= 40)
        });
    has_key.then_some("a private key").or_else(|| words(text).find_map(token_kind))
}

fn token_kind(word: &str) -> Option<&'static str> {
    TOKENS.iter().find_map(|(kind, prefixes, lengths)| {
        let (prefix, rest) =
            prefixes.iter().find_map(|prefix| Some((prefix, word.strip_prefix(prefix)?)))?;
        (is_random(prefix, rest) && lengths.contains(&rest.len())).then_some(*kind)
    })
}

/// A name such as `hf_model_for_…`, a sample from a manual and a row of x's are not.
fn is_random(prefix: &str, rest: &str) -> bool {
    rest.contains(|character: char| character.is_ascii_uppercase() || character.is_ascii_digit())
        && !rest.contains("EXAMPLE")
        && rest.bytes().any(|byte| rest.as_bytes().first() != Some(&byte))
        && !(matches!(prefix, "hf_" | "AKIA" | "ASIA") && rest.contains(['_', '-']))
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}

/// The words that are long enough for a token.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let (bytes, mut start) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        // Looking back from where such a word would end, most bytes are never read.
        while let Some(gap) =
            bytes.get(start..start + SHORTEST)?.iter().rposition(|byte| !is_in_word(*byte))
        {
            start += gap + 1;
        }
        let length = bytes[start..].iter().take_while(|byte| is_in_word(**byte)).count();
        start += length;
        text.get(start - length..start)
    })
}

/// The text with `*` over each byte of each token, private key and password in a URL, so that the
/// positions in it stay.
///
/// The text may already be JSON, XML or YAML, and stays valid. A token is masked also where an
/// escape such as `\n` comes before it, and where a message has cut it short.
pub fn mask_credentials(text: &str) -> Cow<'_, str> {
    let mut masked = Cow::Borrowed(text);
    for span in token_spans(text).chain(key_spans(text)).chain(password_spans(text)) {
        let stars = "*".repeat(span.len());
        masked.to_mut().replace_range(span, &stars);
    }
    masked
}

fn token_spans(text: &str) -> impl Iterator<Item = Range<usize>> {
    /// What is left of a token that was cut shorter than this tells nothing.
    const SHORTEST_PART: usize = 12;
    let prefixes = TOKENS.iter().flat_map(|(_, prefixes, lengths)| {
        prefixes.iter().map(move |prefix| (*prefix, *lengths.end()))
    });
    // `contains` is far quicker to start than `match_indices`.
    prefixes.filter(|(prefix, _)| text.contains(prefix)).flat_map(move |(prefix, longest)| {
        text.match_indices(prefix).filter_map(move |(start, _)| {
            let after = &text[start + prefix.len()..];
            let length = after.bytes().take(longest).take_while(|byte| is_in_word(*byte)).count();
            // These have no hyphen, so a name such as `TOKEN-volume` ends at one.
            let is_plain = matches!(prefix, "hf_" | "AKIA" | "ASIA");
            let rest = after[..length].split(|next| is_plain && next == '-').next()?;
            (rest.len() >= SHORTEST_PART && is_random(prefix, rest))
                .then_some(start..start + prefix.len() + rest.len())
        })
    })
}

/// The lines of base64 after each PEM header, up to the key's end or that of its quoted string.
fn key_spans(text: &str) -> impl Iterator<Item = Range<usize>> {
    const SHORTEST_LINE: usize = 16;
    let (bytes, mut spans) = (text.as_bytes(), Vec::new());
    for (header, _) in text.match_indices(PEM) {
        if text[..header].rsplit("-----").next().is_some_and(|kind| kind.starts_with("END")) {
            continue;
        }
        let mut at = header + PEM.len();
        while bytes.get(at).is_some_and(|byte| *byte != b'"' && !bytes[at..].starts_with(b"-----"))
        {
            let line = bytes[at..].iter().take_while(|byte| is_base64(**byte)).count();
            spans.extend((line >= SHORTEST_LINE).then_some(at..at + line));
            at += if bytes[at] == b'\\' { 2 } else { line.max(1) };
        }
    }
    spans.into_iter()
}

fn password_spans(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices("://").filter_map(|(scheme_end, mark)| {
        let start = scheme_end + mark.len();
        let is_in_login = |byte: &u8| byte.is_ascii_alphanumeric() || b"-._~%!*+=:".contains(byte);
        let end = start + text[start..].bytes().take_while(is_in_login).count();
        let colon = start + text[start..end].find(':')?;
        text[end..].starts_with('@').then_some(colon + 1..end)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_and_keys_are_found_and_masked() {
        let body = "aB3dE".repeat(8);
        for (text, expected) in [
            (format!("https://x:ghp_{body}@host"), "a GitHub token"),
            (format!("TOKEN=hf_{body}"), "a Hugging Face token"),
            (format!("-----BEGIN RSA {PEM}\n{body}\n-----END RSA {PEM}"), "a private key"),
        ] {
            assert_eq!(credential_kind(&text), Some(expected));
            let masked = mask_credentials(&text);
            assert_eq!((masked.len(), masked.contains("aB3dE")), (text.len(), false));
        }
    }

    #[test]
    fn json_stays_valid_and_loses_each_credential() {
        let body = "aB3dE".repeat(8);
        let secrets = [
            format!("first\nghp_{body}"),
            format!("cut short: ghp_{}…", &body[..20]),
            format!("-----BEGIN {PEM}\n{body}\n{body}"),
            "https://ci:aB3dE@pypi.example/simple".to_owned(),
        ];
        let json =
            serde_json::json!([secrets, "a_harmless_name_after_them_0123456789"]).to_string();
        let masked: serde_json::Value = serde_json::from_str(&mask_credentials(&json)).unwrap();
        assert!(!masked.to_string().contains("aB3dE"), "{masked}");
        assert_eq!(masked[0][3], "https://ci:*****@pypi.example/simple");
        assert_eq!(masked[1], "a_harmless_name_after_them_0123456789");
    }

    #[test]
    fn every_long_word_is_read_wherever_it_stands() {
        for (before, length) in (0..45).flat_map(|before| (18..23).map(move |n| (before, n))) {
            let word = "w".repeat(length);
            let text =
                format!("{}é{word} {word}", "ab ".repeat(before / 3) + &"c".repeat(before % 3));
            let expected = vec![word.as_str(); if length < SHORTEST { 0 } else { 2 }];
            assert_eq!(Vec::from_iter(words(&text)), expected, "{text}");
        }
    }

    #[test]
    fn names_and_samples_are_no_credentials() {
        let row = format!("ghp_{}", "X".repeat(36));
        for text in [
            "hf_hub_download_With_retries_and_cache_1",
            "AKIAIOSFODNN7EXAMPLE",
            &row,
            "if key.startswith('-----BEGIN PRIVATE KEY-----'):",
            "oci://registry.example:5000/model@sha256:0f",
        ] {
            assert_eq!((credential_kind(text), mask_credentials(text)), (None, text.into()));
        }
    }
}
