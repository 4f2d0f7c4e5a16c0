//! Text that is plainly a credential: a token with its issuer's prefix, or a private key in PEM.

use std::ops::RangeInclusive;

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
pub(crate) fn kind(text: &str) -> Option<&'static str> {
    if text.len() < SHORTEST {
        return None;
    }
    let has_key = text.contains(PEM)
        && text.split(PEM).nth(1).is_some_and(|body| {
            let is_base64 =
                |character: char| character.is_ascii_alphanumeric() || "+/=".contains(character);
            body.split(|character| !is_base64(character)).take(8).any(|line| line.len() >= 40)
        });
    has_key.then_some("a private key").or_else(|| words(text).find_map(token_kind))
}

fn token_kind(word: &str) -> Option<&'static str> {
    TOKENS.iter().find_map(|(kind, prefixes, lengths)| {
        let rest = prefixes.iter().find_map(|prefix| word.strip_prefix(prefix))?;
        // A name such as hf_model_for_…, a sample from a manual and a row of x's are none.
        let is_random = rest.contains(|character: char| {
            character.is_ascii_uppercase() || character.is_ascii_digit()
        }) && !rest.contains("EXAMPLE")
            && rest.bytes().any(|byte| rest.as_bytes().first() != Some(&byte))
            && !(word.starts_with("hf_") && rest.contains(['_', '-']));
        (is_random && lengths.contains(&rest.len())).then_some(*kind)
    })
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let words =
        text.as_bytes().split(|byte| !byte.is_ascii_alphanumeric() && !matches!(byte, b'_' | b'-'));
    words.filter(|word| word.len() >= SHORTEST).filter_map(|word| str::from_utf8(word).ok())
}

/// Writes `*` over each credential's bytes, so that the places in the text stay.
pub(crate) fn hide(text: &mut String) {
    let tokens: Vec<String> =
        words(text).filter(|word| token_kind(word).is_some()).map(str::to_owned).collect();
    for token in tokens {
        *text = text.replace(&token, &"*".repeat(token.len()));
    }
    if let Some(start) = text.find(PEM).map(|start| start + PEM.len()) {
        let end = text[start..].find("-----").map_or(text.len(), |length| start + length);
        text.replace_range(start..end, &"*".repeat(end - start));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_and_keys_are_found_and_hidden() {
        let body = "aB3dE".repeat(8);
        for (text, expected) in [
            (format!("https://x:ghp_{body}@host"), "a GitHub token"),
            (format!("TOKEN=hf_{body}"), "a Hugging Face token"),
            (format!("-----BEGIN RSA {PEM}\n{body}\n-----END RSA {PEM}"), "a private key"),
        ] {
            assert_eq!(kind(&text), Some(expected));
            let mut hidden = text.clone();
            hide(&mut hidden);
            assert_eq!((hidden.len(), hidden.contains("aB3dE")), (text.len(), false));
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
        ] {
            assert_eq!(kind(text), None, "{text}");
        }
    }
}
