//! Releases of the stock backend.

use std::fmt;

/// A release of KFP's own backend, such as `2.5.0`. The default is the newest that this crate knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Release {
    pub(crate) major: u16,
    pub(crate) minor: u16,
    pub(crate) patch: u16,
    /// For a fork, a bit for each later feature that it has.
    pub(crate) backports: u128,
}

macro_rules! releases {
    ($($name:ident = ($minor:literal, $patch:literal), Argo $argo:literal;)+) => {
        $(pub(crate) const $name: Release = Release { major: 2, minor: $minor, patch: $patch, backports: 0 };)+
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
    V2_17_1 = (17, 1), Argo "4.0.5";
    V2_18_0 = (18, 0), Argo "4.0.8";
}

impl Release {
    /// Every release that this crate knows, oldest first.
    pub fn all() -> impl DoubleEndedIterator<Item = Self> {
        RELEASES.iter().map(|(release, _)| *release)
    }

    /// The last patch of each minor release from 2.5 on. A check covers these when no release is stated.
    pub fn in_use() -> impl Iterator<Item = Self> {
        let is_last_patch = |release: &Self| {
            Self::all().all(|later| later <= *release || !later.is_of_line(*release))
        };
        Self::all().filter(|release| *release >= V2_5_0).filter(is_last_patch)
    }

    /// Whether both are patches of one minor release.
    pub(crate) fn is_of_line(self, other: Self) -> bool {
        (self.major, self.minor) == (other.major, other.minor)
    }

    /// For a fork, the release of KFP that it starts from.
    pub fn upstream(self) -> Self {
        Self { backports: 0, ..self }
    }

    /// The known release that it is taken to behave like: itself, or the last one before it.
    pub fn known(self) -> Self {
        Self::all().rfind(|release| *release <= self).unwrap_or(V2_0_0)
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

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.major, self.minor, self.patch)
    }
}
