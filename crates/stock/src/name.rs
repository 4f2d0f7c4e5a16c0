//! The names that users give for a release.

use std::str::FromStr;

use crate::distribution::{self, distributions};
use crate::release::Release;

impl Release {
    /// If it is newer than every known release, a sentence that says what its number may have meant.
    pub fn remark(self) -> Option<String> {
        (self > Self::default()).then(|| {
            let meanings = other_meanings(&format!("{}.{}", self.major, self.minor));
            format!(
                "KFP {self} is not known, and is taken to behave like {}{meanings}",
                Self::default()
            )
        })
    }

    /// The name that reads back as this: its number, or for a fork the newest distribution that is alike.
    pub fn name(self) -> String {
        let forks = distributions().filter(|(_, release)| self.backports != 0 && *release == self);
        forks.last().map_or_else(|| self.to_string(), |(name, _)| name)
    }
}

impl FromStr for Release {
    type Err = UnknownRelease;

    /// Takes `2.5.0`, `v2.5.0` and `2.5`, and the names of [`distributions`]. A release newer than
    /// those known behaves as the newest.
    fn from_str(text: &str) -> Result<Self, UnknownRelease> {
        let name = text.trim().to_ascii_lowercase().replace([' ', '_'], "-").replace("-v", "-");
        if let Some((_, release)) = distributions().find(|(known, _)| *known == name) {
            return Ok(release);
        }
        let number = name.strip_prefix("kfp-").or(name.strip_prefix('v')).unwrap_or(&name);
        let parts: Option<Vec<u16>> = number.split('.').map(|part| part.parse().ok()).collect();
        let cause = match parts.as_deref() {
            Some([2, 6..=13, ..]) => format!(
                "KFP has no backend {number}, though its SDK may have that version: the one after 2.5.0 is 2.14.0"
            ),
            Some(&[major @ 2..=u16::MAX, minor]) => {
                return Ok(Self { major, minor, patch: 0, backports: 0 });
            }
            Some(&[major @ 2..=u16::MAX, minor, patch]) => {
                return Ok(Self { major, minor, patch, backports: 0 });
            }
            _ => format!(
                "expected a KFP 2 release such as {}, or a distribution such as kubeflow-1.10",
                Self::default()
            ),
        };
        Err(UnknownRelease(format!(
            "{cause} (`kfpod explain backends` lists the names){}",
            other_meanings(number)
        )))
    }
}

/// `; did you mean …?` with the distributions that have this version, or nothing.
fn other_meanings(number: &str) -> String {
    let without_patch = number.rsplit_once('.').map_or(number, |(start, _)| start);
    let number =
        if distribution::with_version(number).next().is_some() { number } else { without_patch };
    let names: Vec<String> = distribution::with_version(number)
        .map(|(name, release)| format!("{name} (KFP {release})"))
        .collect();
    if names.is_empty() { String::new() } else { format!("; did you mean {}?", names.join(" or ")) }
}

/// The text names no release of the backend.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct UnknownRelease(String);
