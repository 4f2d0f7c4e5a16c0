//! The fix that a finding offers.

/// A fix, and what it relies on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Help {
    /// It holds wherever the field is.
    Plain(String),
    /// It says to change the call of KFP's SDK that wrote the field.
    Call(String),
    /// It is for a setting that was handed to the webhook, which no such call wrote.
    Anew(&'static str),
}

impl Help {
    pub(crate) const CORRECT_SETTING: Self =
        Self::Anew("correct the setting, and hand it to the webhook anew on a newly compiled file");

    pub(crate) fn text(&self) -> &str {
        match self {
            Self::Plain(text) | Self::Call(text) => text,
            Self::Anew(text) => text,
        }
    }

    /// The text for a finding in a Python file, if that is another.
    pub(crate) fn in_python(&self) -> Option<&'static str> {
        matches!(self, Self::Anew(_)).then_some("change the value in this call")
    }
}

impl From<String> for Help {
    fn from(text: String) -> Self {
        Self::Plain(text)
    }
}

impl From<&str> for Help {
    fn from(text: &str) -> Self {
        Self::Plain(text.to_owned())
    }
}
