//! Releases of the stock backend.

use std::fmt;
use std::ops::RangeBounds;
use std::str::FromStr;

use crate::{Feature, distribution, distributions};

/// A release of KFP's own backend, such as `2.5.0`. The default is the newest that this crate knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Release {
    major: u16,
    minor: u16,
    patch: u16,
}

macro_rules! releases {
    ($($name:ident = ($minor:literal, $patch:literal), Argo $argo:literal;)+) => {
        $(pub(crate) const $name: Release = Release { major: 2, minor: $minor, patch: $patch };)+
        /// Each release, oldest first, with the Argo Workflows that its manifests install.
        const RELEASES: &[(Release, &str)] = &[$(($name, $argo)),+];
    };
}

releases! {
    V2_0_0 = (0, 0), Argo "3.3.10";
    V2_0_1 = (0, 1), Argo "3.3.10";
    V2_0_2 = (0, 2), Argo "3.3.10";
    V2_0_3 = (0, 3), Argo "3.3.10";
    V2_0_4 = (0, 4), Argo "3.3.10";
    V2_0_5 = (0, 5), Argo "3.3.10";
    V2_1_0 = (1, 0), Argo "3.3.10";
    V2_2_0 = (2, 0), Argo "3.4.16";
    V2_3_0 = (3, 0), Argo "3.4.17";
    V2_4_0 = (4, 0), Argo "3.4.17";
    V2_4_1 = (4, 1), Argo "3.4.17";
    V2_5_0 = (5, 0), Argo "3.5.14";
    V2_14_0 = (14, 0), Argo "3.6.7";
    V2_14_3 = (14, 3), Argo "3.6.7";
    V2_14_4 = (14, 4), Argo "3.6.7";
    V2_15_0 = (15, 0), Argo "3.7.3";
    V2_16_0 = (16, 0), Argo "3.7.3";
    V2_16_1 = (16, 1), Argo "3.7.3";
    V2_17_0 = (17, 0), Argo "4.0.5";
    V2_18_0 = (18, 0), Argo "4.0.5";
}

impl Release {
    /// Every release that this crate knows, oldest first.
    pub fn all() -> impl DoubleEndedIterator<Item = Self> {
        RELEASES.iter().map(|(release, _)| *release)
    }

    /// Whether it behaves in this way.
    pub fn has(self, feature: Feature) -> bool {
        feature.releases().contains(&self)
    }

    /// The first later release that gains the feature, or that loses it.
    pub fn next_change(self, feature: Feature) -> Option<Self> {
        Self::all().find(|later| *later > self && later.has(feature) != self.has(feature))
    }

    /// The known release that it is taken to behave like: itself, or the last one before it.
    pub fn known(self) -> Self {
        Self::all().rfind(|release| *release <= self).unwrap_or(V2_0_0)
    }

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

    pub(crate) fn argo_version(self) -> &'static str {
        RELEASES.iter().rfind(|(release, _)| *release <= self).map_or("", |(_, argo)| argo)
    }
}

impl Default for Release {
    fn default() -> Self {
        Self::all().next_back().unwrap_or(V2_0_0)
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
            Some(&[major @ 2..=u16::MAX, minor]) => return Ok(Self { major, minor, patch: 0 }),
            Some(&[major @ 2..=u16::MAX, minor, patch]) => return Ok(Self { major, minor, patch }),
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

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.major, self.minor, self.patch)
    }
}

/// The text names no release of the backend.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct UnknownRelease(String);
