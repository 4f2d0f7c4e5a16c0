//! Changes values in a file, and leaves the rest of its text alone.

use serde::de::IgnoredAny;

use crate::Fault;
use crate::format::Patch;
use crate::{Draft, Node, Text, escape, print, splice};

/// What [`Text::rewrite_and_read`] gives.
#[derive(Clone, Debug)]
pub struct Rewritten {
    /// The new file.
    pub bytes: Vec<u8>,
    /// Its text.
    pub text: Text,
    /// That text's documents.
    pub documents: Vec<Node>,
}

impl Text {
    /// The file's bytes with `drafts` in the place of `documents`, which are [`Text::documents`].
    ///
    /// Block YAML keeps every line that holds no change, with its comment and its line end. Where
    /// that cannot be done, as behind an alias, the file is written anew under its opening comment.
    /// JSON stays JSON, and the encoding stays. It fails unless the result reads back as `drafts`.
    ///
    /// ```
    /// use kfpod_types::FieldPath;
    /// use kfpod_document::{Draft, Text};
    ///
    /// let text = Text::decode(b"rack: 012 # by the door\r\n")?;
    /// let documents = text.documents()?;
    /// let mut draft = Draft::from(&documents[0]);
    /// draft.set(&FieldPath::default().key("row"), serde_json::json!(7))?;
    /// assert_eq!(text.rewrite(&documents, &[draft])?, b"rack: 012 # by the door\r\nrow: 7\r\n");
    /// # Ok::<(), kfpod_document::Fault>(())
    /// ```
    pub fn rewrite(&self, documents: &[Node], drafts: &[Draft]) -> Result<Vec<u8>, Fault> {
        self.rewrite_and_read(documents, drafts).map(|rewritten| rewritten.bytes)
    }

    /// Like [`Text::rewrite`], but keeps what was read back, which saves the caller a second parse.
    pub fn rewrite_and_read(
        &self,
        documents: &[Node],
        drafts: &[Draft],
    ) -> Result<Rewritten, Fault> {
        let (text, format) = (self.as_str(), &self.format);
        let hold_the_drafts = |nodes: &[Node]| {
            nodes.len() == drafts.len()
                && drafts.iter().zip(nodes).all(|(draft, node)| draft.matches(node))
        };
        if hold_the_drafts(documents) {
            let bytes = format.encode(text, &[]);
            return Ok(Rewritten { bytes, text: self.clone(), documents: documents.to_vec() });
        }
        let first = text.trim_ascii_start().trim_start_matches("---\n").trim_ascii_start();
        let is_json = first.starts_with(['{', '['])
            && matches!(
                serde_json::Deserializer::from_str(first).into_iter().next(),
                Some(Ok(IgnoredAny))
            );
        let checked = |patches: &[Patch]| {
            let bytes = format.encode(text, patches);
            let text = Text::decode(&bytes).ok()?;
            let documents = text.documents().ok()?;
            hold_the_drafts(&documents).then_some(Rewritten { bytes, text, documents })
        };
        if !is_json
            && let Some(patches) = splice::patches(text, documents, drafts)
            && let Some(spliced) = checked(&patches)
        {
            return Ok(spliced);
        }

        let mut body = String::new();
        for (index, draft) in drafts.iter().enumerate() {
            body += if index == 0 { "" } else { "---\n" };
            if is_json {
                print::json(draft, 0, &mut body);
                body.push('\n');
            } else {
                print::yaml(draft, 0, &mut body);
            }
        }
        if is_json {
            body = escape::in_quotes(&body).into_owned();
        }
        let header = text.split_inclusive('\n').take_while(|line| {
            line.ends_with('\n') && (line.starts_with('#') || line.trim_ascii().is_empty())
        });
        checked(&[(header.map(str::len).sum()..text.len(), body)])
            .ok_or_else(|| Fault::new("cannot be rewritten without changing another value"))
    }
}
