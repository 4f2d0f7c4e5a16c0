//! Writes changes back into a pipeline's file.

use kfpod_document::{Draft, Fault, Faults, Node, Rewritten, Text};
use kfpod_types::FieldPath;
use serde_json::{Value, json};

use crate::Spec;
use crate::file::{File, Format, Position, archive};

/// A change to a pipeline's file. Paths are those of [`Spec::locate`].
#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    /// Sets a value, and makes what leads to it. An index at the end of a list adds an item.
    Set(FieldPath, Value),
    /// Removes a map's entry or a list's item, which must be there.
    Remove(FieldPath),
    /// Copies the value at the first path, which must be there, to the second.
    Copy(FieldPath, FieldPath),
    /// Like `Copy`, but does nothing if there is no value to copy.
    CopyIfPresent(FieldPath, FieldPath),
}

impl Spec {
    /// The file after some edits, or the first edit that cannot be made. `file` is what this pipeline
    /// was read from.
    ///
    /// All else stays: unknown fields, comments, other documents, the encoding, the line ends and the
    /// archive around it.
    pub fn rewrite(&self, file: &[u8], edits: &[Edit]) -> Result<Vec<u8>, Fault> {
        repack(file, self.rewrite_text(edits)?.bytes)
    }

    /// Like [`Self::rewrite`], with the pipeline that the new file holds. It costs one parse less
    /// than reading that file.
    pub fn rewrite_and_read(
        &self,
        file: &[u8],
        edits: Vec<Edit>,
    ) -> Result<(Vec<u8>, Self), Faults> {
        let Rewritten { bytes, text, documents } = self.rewrite_text(&edits)?;
        drop(edits);
        let mut source = File::from_documents(text, documents, Format::Text)?;
        source.archive.clone_from(&self.file.archive);
        Ok((repack(file, bytes)?, Self::from_file(source)?))
    }

    /// The pipeline after some edits. No file is written or parsed, so it has no text.
    pub fn edited(&self, edits: &[Edit]) -> Result<Self, Faults> {
        let documents = self.drafts(edits)?.iter().map(Draft::to_node).collect();
        Self::from_file(File::from_documents(Text::default(), documents, Format::Messages)?)
    }

    fn rewrite_text(&self, edits: &[Edit]) -> Result<Rewritten, Fault> {
        let drafts = self.drafts(edits)?;
        let text = self.text().ok_or_else(|| Fault::new("has no file to rewrite"))?;
        text.rewrite_and_read(&self.file.documents, &drafts)
    }

    fn drafts(&self, edits: &[Edit]) -> Result<Vec<Draft<'_>>, Fault> {
        let source = &self.file;
        if source.format == Format::Binary {
            return Err(Fault::new(
                "a binary pipeline cannot be changed, and has no place for Kubernetes settings; use its YAML form",
            ));
        }
        let mut drafts = Drafts {
            documents: source.documents.iter().map(Draft::from).collect(),
            spec: source.spec.clone(),
            platforms: source.platforms.clone(),
            source,
        };
        edits.iter().try_for_each(|edit| drafts.apply(edit))?;
        Ok(drafts.documents)
    }
}

/// An archive whose pipeline did not change stays as it is, byte for byte.
fn repack(file: &[u8], rewritten: Vec<u8>) -> Result<Vec<u8>, Fault> {
    if rewritten == *archive::unpack(file)? {
        return Ok(file.to_vec());
    }
    archive::repack(file, rewritten)
}

/// The file's documents, and where the two specs are in them now.
struct Drafts<'a> {
    documents: Vec<Draft<'a>>,
    spec: Position,
    platforms: Option<Position>,
    source: &'a File,
}

impl<'a> Drafts<'a> {
    fn apply(&mut self, edit: &Edit) -> Result<(), Fault> {
        let (path, value) = match edit {
            Edit::Set(path, value) => (path, value.clone().into()),
            Edit::Remove(path) => {
                return self.spec_for(path).ok_or_else(|| absent(path))?.remove(path);
            }
            Edit::Copy(from, to) => (to, self.get(from).ok_or_else(|| absent(from))?),
            Edit::CopyIfPresent(from, to) => match self.get(from) {
                Some(value) => (to, value),
                None => return Ok(()),
            },
        };
        if is_in_platform_spec(path) && self.platforms.is_none() {
            self.platforms = Some(self.add_platform_spec()?);
        }
        self.spec_for(path).ok_or_else(|| absent(path))?.set(path, value)
    }

    fn get(&mut self, path: &FieldPath) -> Option<Draft<'a>> {
        self.spec_for(path)?.find_mut(path).cloned()
    }

    /// The pipeline spec or the platform spec, whichever `path` starts in.
    fn spec_for(&mut self, path: &FieldPath) -> Option<&mut Draft<'a>> {
        let (index, place) =
            if is_in_platform_spec(path) { self.platforms.as_ref()? } else { &self.spec };
        self.documents.get_mut(*index)?.find_mut(place)
    }

    /// Puts it where KFP looks for one beside a pipeline spec that is held in this way.
    fn add_platform_spec(&mut self) -> Result<Position, Fault> {
        let (index, spec) = self.spec.clone();
        let Some((_, parent)) = spec.segments().split_last() else {
            // The KFP SDK loads no file of three documents, so an empty one is filled.
            let last = self.source.documents.last().and_then(Node::entries);
            if last.is_none_or(|mut entries| entries.next().is_some()) {
                self.documents.push(json!({}).into());
            }
            return Ok((self.documents.len() - 1, FieldPath::default()));
        };
        let parent: FieldPath = parent.iter().cloned().collect();
        let document = self.documents.get_mut(index).ok_or_else(|| absent(&spec))?;
        let place = if parent.segments().is_empty() && self.source.runtime_config.is_some() {
            // A job has one field for both specs.
            let both = document.find_mut(&spec).ok_or_else(|| absent(&spec))?;
            let pipeline_spec = std::mem::replace(both, json!({}).into());
            self.spec.1 = spec.clone().key("pipeline_spec");
            document.set(&self.spec.1, pipeline_spec)?;
            spec.key("platform_spec")
        } else if document.find_mut(&parent.clone().key("pipeline_spec")).is_some() {
            parent.key("platform_spec")
        } else {
            parent.key("platformSpec")
        };
        if document.find_mut(&place).is_none() {
            document.set(&place, json!({}))?;
        }
        Ok((index, place))
    }
}

fn is_in_platform_spec(path: &FieldPath) -> bool {
    path.fields().next() == Some("platforms")
}

fn absent(path: &FieldPath) -> Fault {
    Fault::new("is needed for a change, and is not in the file").under(path.clone())
}
