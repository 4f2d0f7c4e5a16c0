//! Changes values in a file, and leaves the rest of its text alone.

use serde_json::Value;

use super::node::{Content, Node};
use super::scalar::Scalar;
use super::{Text, splice, to_yaml};
use crate::Fault;

/// Marks an unquoted scalar whose spelling JSON would lose, such as `012`, `12.10` or `yes`. Only a
/// schema can tell what it means, so it travels as a string and is written back as it was typed.
const AS_TYPED: &str = "kfpodAsTyped7f3a9c_";

impl Text {
    /// The text after `edit` has changed its documents.
    ///
    /// Block YAML keeps every line that holds no change, comments included. Where that cannot be
    /// done, as behind an alias, the file is written anew under its opening comment. JSON stays JSON.
    /// `edit` may move and copy values, but should read them from [`Text::documents`].
    #[doc(hidden)]
    pub fn rewrite(&self, edit: impl FnOnce(&mut Vec<Value>)) -> Result<String, Fault> {
        let nodes = self.documents()?;
        let before: Vec<Value> = nodes.iter().map(as_typed).collect();
        let mut after = before.clone();
        edit(&mut after);
        let text = self.as_str();
        if after == before {
            return Ok(text.to_owned());
        }
        if text.trim_ascii_start().starts_with('{')
            && serde_json::Deserializer::from_str(text)
                .into_iter::<Value>()
                .next()
                .is_some_and(|first| first.is_ok())
        {
            let documents: Vec<String> =
                after.iter().map(|document| format!("{document:#}\n")).collect();
            return Ok(unmark(&documents.join("---\n")));
        }

        let reads_back = |spliced: &String| {
            let documents = Text::decode(spliced.as_bytes()).and_then(|text| text.documents());
            documents
                .is_ok_and(|documents| documents.iter().map(as_typed).eq(after.iter().cloned()))
        };
        if let Some(spliced) = splice::documents(text, &nodes, &before, &after)
            .map(|text| unmark(&text))
            .filter(reads_back)
        {
            return Ok(spliced);
        }
        let header: String = text
            .split_inclusive('\n')
            .take_while(|line| line.starts_with('#') || line.trim_ascii().is_empty())
            .collect();
        let documents: Result<Vec<String>, Fault> = after.iter().map(to_yaml).collect();
        Ok(header + &unmark(&documents?.join("---\n")))
    }
}

fn as_typed(node: &Node) -> Value {
    match &node.content {
        Content::Scalar(_, Scalar::Null | Scalar::String) => node.to_json(),
        Content::Scalar(text, _) => Some(node.to_json())
            .filter(|json| json.to_string().as_str() == &**text)
            .unwrap_or_else(|| format!("{AS_TYPED}{text}").into()),
        Content::List(items) => items.iter().map(as_typed).collect(),
        Content::Map { entries, .. } => {
            entries.iter().map(|(key, value)| (key.key_text(), as_typed(value))).collect()
        }
    }
}

fn unmark(text: &str) -> String {
    let mut parts = text.split(AS_TYPED);
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let is_quoted = plain.ends_with('"');
        plain.truncate(plain.len() - usize::from(is_quoted));
        plain.push_str(&part.replacen('"', "", is_quoted.into()));
    }
    plain
}
