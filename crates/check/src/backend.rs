//! Releases of the stock backend.

use std::fmt;
use std::str::FromStr;

/// A release of KFP's own backend, such as `2.5.0`. The default is the newest that this crate knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Backend {
    minor: u16,
    patch: u16,
}

impl Backend {
    const NEWEST: Self = Self::release(18);

    /// The release `2.minor.0`.
    pub(crate) const fn release(minor: u16) -> Self {
        Self { minor, patch: 0 }
    }

    /// Whether it has what came with `2.minor.0`.
    pub(crate) fn has(self, minor: u16) -> bool {
        self.minor >= minor
    }

    /// Before 2.14.0, every task's pod got the labels and annotations of the first task.
    #[doc(hidden)]
    pub fn keeps_metadata_apart(self) -> bool {
        self.has(14)
    }

    /// Two releases skip a config's field that they do not have. All others refuse the config.
    pub(crate) fn skips_unknown_fields(self) -> bool {
        (Self { minor: 4, patch: 1 }..Self::release(14)).contains(&self)
    }
}

impl Default for Backend {
    fn default() -> Self {
        Self::NEWEST
    }
}

impl FromStr for Backend {
    type Err = UnknownBackend;

    /// Takes `2.5.0`, `v2.5.0` and `2.5`. A release newer than those known is judged as the newest.
    fn from_str(text: &str) -> Result<Self, UnknownBackend> {
        let text = text.trim();
        let parts: Option<Vec<u16>> = text
            .strip_prefix(['v', 'V'])
            .unwrap_or(text)
            .split('.')
            .map(|part| part.parse().ok())
            .collect();
        match parts.as_deref() {
            // The release after 2.5.0 was 2.14.0.
            Some([2, 6..=13, ..]) => Err(UnknownBackend(format!(
                "KFP has no backend {text}: the one after 2.5.0 is 2.14.0. Is that the SDK's version?"
            ))),
            Some(&[2, minor]) => Ok(Self::release(minor)),
            Some(&[2, minor, patch]) => Ok(Self { minor, patch }),
            _ => Err(UnknownBackend(format!(
                "expected a KFP 2 release from 2.0.0 on, such as {}",
                Self::NEWEST
            ))),
        }
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "2.{}.{}", self.minor, self.patch)
    }
}

/// The text names no release of the backend.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownBackend(String);

impl fmt::Display for UnknownBackend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for UnknownBackend {}
