//! Writes changes back into a pipeline's file.

use kfpod_types::{Fault, FieldPath, Segment};
use serde_json::{Map, Value, json};

use super::archive;
use super::source::{Place, Source};
use crate::Pipeline;

/// A change to a pipeline's file. Paths are those of [`Pipeline::locate`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Edit {
    /// Sets a value, and makes what leads to it. An index at the end of a list adds an item.
    Set(FieldPath, Value),
    /// Removes a map's entry, or a list's item.
    Remove(FieldPath),
    /// Copies the value at the first path, if there is one, to the second.
    Copy(FieldPath, FieldPath),
}

impl Pipeline {
    /// The file after some edits. `file` is what this pipeline was read from.
    ///
    /// All else stays: unknown fields, comments, other documents, the encoding, the line ends and the
    /// archive around it.
    #[doc(hidden)]
    pub fn rewrite(&self, file: &[u8], edits: &[Edit]) -> Result<Vec<u8>, Fault> {
        let binary = || {
            Fault::new("a binary pipeline has no place for Kubernetes settings; use its YAML form")
        };
        let text = self.text().ok_or_else(binary)?;
        let rewritten = text.rewrite(|documents| {
            let mut places = Places {
                spec: self.source.spec.clone(),
                platforms: self.source.platforms.clone(),
                source: &self.source,
            };
            edits.iter().for_each(|edit| _ = places.apply(edit, documents));
        })?;
        if rewritten == text.as_str() {
            return Ok(file.to_vec());
        }
        archive::repack(file, encode_like(&archive::unpack(file)?, &rewritten))
    }
}

struct Places<'a> {
    spec: Place,
    platforms: Option<Place>,
    source: &'a Source,
}

impl Places<'_> {
    fn apply(&mut self, edit: &Edit, documents: &mut Vec<Value>) -> Option<()> {
        match edit {
            Edit::Set(path, value) => {
                *self.reach(path.segments(), documents, true)? = value.clone()
            }
            Edit::Copy(from, to) => {
                let value = self.reach(from.segments(), documents, false)?.clone();
                *self.reach(to.segments(), documents, true)? = value;
            }
            Edit::Remove(path) => {
                let (last, parent) = path.segments().split_last()?;
                match (self.reach(parent, documents, false)?, last) {
                    (Value::Array(items), Segment::Index(index)) if *index < items.len() => {
                        items.remove(*index);
                    }
                    (Value::Object(map), _) => {
                        let key = key_in(map, last)?;
                        map.retain(|other, _| *other != key);
                    }
                    _ => return None,
                }
            }
        }
        Some(())
    }

    fn reach<'d>(
        &mut self,
        path: &[Segment],
        documents: &'d mut Vec<Value>,
        make: bool,
    ) -> Option<&'d mut Value> {
        let is_platform = path.first() == Some(&Segment::Field("platforms".into()));
        if is_platform && make && self.platforms.is_none() {
            self.add_platform_spec(documents)?;
        }
        let (index, place) = if is_platform { self.platforms.as_ref()? } else { &self.spec };
        descend(documents.get_mut(*index)?, place.segments().iter().chain(path), make)
    }

    /// Puts it where KFP looks for one beside a pipeline spec that is held in this way.
    fn add_platform_spec(&mut self, documents: &mut Vec<Value>) -> Option<()> {
        let (index, spec) = self.spec.clone();
        let Some((last, parent)) = spec.segments().split_last() else {
            documents.push(json!({}));
            self.platforms = Some((documents.len() - 1, FieldPath::default()));
            return Some(());
        };
        let holder = descend(documents.get_mut(index)?, parent.iter(), false)?.as_object_mut()?;
        let key = key_in(holder, last)?;
        if parent.is_empty() && self.source.runtime_config.is_some() {
            // A job has one field for both specs.
            let both = holder.get_mut(&key)?;
            *both = json!({"pipeline_spec": both.take()});
            self.spec.1 = spec.clone().field("pipelineSpec");
            self.platforms = Some((index, spec.key("platform_spec")));
        } else {
            let parent: FieldPath = parent.iter().cloned().collect();
            self.platforms = Some((
                index,
                parent.key(if key.contains('_') { "platform_spec" } else { "platformSpec" }),
            ));
        }
        Some(())
    }
}

fn descend<'v, 's>(
    value: &'v mut Value,
    mut path: impl Iterator<Item = &'s Segment>,
    make: bool,
) -> Option<&'v mut Value> {
    path.try_fold(value, |value, segment| {
        if make && value.is_null() {
            *value = if matches!(segment, Segment::Index(_)) { json!([]) } else { json!({}) };
        }
        match (value, segment) {
            (Value::Array(items), Segment::Index(index)) => {
                if make && *index == items.len() {
                    items.push(Value::Null);
                }
                items.get_mut(*index)
            }
            (Value::Object(map), segment) => {
                let key = key_in(map, segment)?;
                if make { Some(map.entry(key).or_insert(Value::Null)) } else { map.get_mut(&key) }
            }
            _ => None,
        }
    })
}

/// The key as the map spells it: a field can be in snake_case.
fn key_in(map: &Map<String, Value>, segment: &Segment) -> Option<String> {
    match segment {
        Segment::Key(key) => Some(key.clone()),
        Segment::Field(name) => {
            let snake = map
                .keys()
                .find(|key| key.contains('_') && key.replace('_', "").eq_ignore_ascii_case(name));
            Some(snake.cloned().unwrap_or_else(|| name.to_string()))
        }
        _ => None,
    }
}

/// `text` with the byte order mark, encoding and line ends of `original`.
fn encode_like(original: &[u8], text: &str) -> Vec<u8> {
    let has_crlf = original.windows(2).any(|pair| pair == b"\r\n" || pair == b"\r\0");
    let text = if has_crlf { text.replace('\n', "\r\n") } else { text.to_owned() };
    let utf16 = |to_bytes: fn(u16) -> [u8; 2]| {
        [0xfeff].into_iter().chain(text.encode_utf16()).flat_map(to_bytes).collect()
    };
    match original {
        [0xff, 0xfe, ..] => utf16(u16::to_le_bytes),
        [0xfe, 0xff, ..] => utf16(u16::to_be_bytes),
        [0xef, 0xbb, 0xbf, ..] => format!("\u{feff}{text}").into_bytes(),
        _ => text.into_bytes(),
    }
}
