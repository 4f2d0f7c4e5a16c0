//! `Concat` and `IfPresent`, which the SDK writes into a command as JSON.

use serde_json::Value;

/// An item of a container's command or arguments.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Word {
    /// A text, which can hold placeholders.
    Text(String),
    /// One word, made of these.
    Concat(Vec<Word>),
    /// Any number of words, depending on an input.
    IfPresent {
        /// The name of a parameter or an artifact.
        input: String,
        /// The words if the task has it.
        then: Vec<Word>,
        /// The words if not.
        otherwise: Vec<Word>,
    },
}

impl Word {
    /// Whether the text starts like a `Concat` or an `IfPresent`.
    pub fn is_structured(text: &str) -> bool {
        let rest = text.strip_prefix('{').unwrap_or_default().trim_start();
        rest.starts_with("\"IfPresent\"") || rest.starts_with("\"Concat\"")
    }

    /// A text that is no such JSON stays as it is.
    pub fn read(text: &str) -> Self {
        let structure =
            Self::is_structured(text).then(|| serde_json::from_str(text).ok()).flatten();
        structure
            .and_then(|structure| Self::all(&structure).pop())
            .unwrap_or_else(|| Self::Text(text.to_owned()))
    }

    fn all(value: &Value) -> Vec<Self> {
        match (value, value.get("Concat"), value.get("IfPresent")) {
            (_, Some(parts), _) => vec![Self::Concat(Self::all(parts))],
            (_, _, Some(choice)) => vec![Self::IfPresent {
                input: choice["InputName"].as_str().unwrap_or_default().to_owned(),
                then: Self::all(&choice["Then"]),
                otherwise: Self::all(&choice["Else"]),
            }],
            (Value::Array(parts), ..) => parts.iter().flat_map(Self::all).collect(),
            (Value::String(text), ..) => vec![Self::read(text)],
            (Value::Null, ..) => Vec::new(),
            (other, ..) => vec![Self::Text(other.to_string())],
        }
    }

    /// The plain words, which still hold their placeholders. `None` if `is_present` has no answer.
    pub fn expand(self, is_present: &mut impl FnMut(&str) -> Option<bool>) -> Option<Vec<String>> {
        let (is_joined, parts) = match self {
            Self::Text(text) => return Some(vec![text]),
            Self::Concat(parts) => (true, parts),
            Self::IfPresent { input, then, otherwise } => {
                (false, if is_present(&input)? { then } else { otherwise })
            }
        };
        let words = parts
            .into_iter()
            .map(|part| part.expand(is_present))
            .collect::<Option<Vec<_>>>()?
            .concat();
        Some(if is_joined { vec![words.concat()] } else { words })
    }
}
