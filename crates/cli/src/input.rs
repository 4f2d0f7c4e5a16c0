//! Files that a command reads.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use kfpod_document::codec::{self, Decoded, Encoding};
use kfpod_document::{Fault, Faults, Node, Text};
use kfpod_driver::{Diagnostic, Severity};
use kfpod_types::kfpod::v1::PodExtras;
use kfpod_types::{FieldPath, KubernetesExecutorConfig};

use crate::messages::{Place, Stop, say_at};

pub(crate) struct Input {
    /// What messages call it.
    pub(crate) name: String,
    pub(crate) bytes: Vec<u8>,
    /// What the file's extension says.
    pub(crate) encoding: Option<Encoding>,
    text: OnceLock<Result<Text, Fault>>,
    documents: OnceLock<Result<Vec<Node>, Fault>>,
}

impl Input {
    pub(crate) const MAX_BYTES: u64 = 64 << 20;

    pub(crate) fn read(path: &Path) -> Result<Self, Stop> {
        Ok(Self::new(path, read_bytes(path, open(path)?, Self::MAX_BYTES)?))
    }

    pub(crate) fn new(path: &Path, bytes: Vec<u8>) -> Self {
        let (text, documents) = Default::default();
        Self { name: name_of(path), bytes, encoding: Encoding::of_path(path), text, documents }
    }

    /// The file as a YAML or JSON stream.
    pub(crate) fn documents(&self) -> Result<&[Node], Stop> {
        self.parse().as_deref().map_err(|fault| self.refuse(fault.clone()))
    }

    /// Warns of the unknown fields of what was decoded from this file, or prints why nothing was.
    pub(crate) fn accept<T>(&self, decoded: Result<Decoded<T>, Faults>) -> Result<T, Stop> {
        let decoded = decoded.map_err(|faults| self.refuse(faults))?;
        for fault in &decoded.unknown_fields {
            say_at(Severity::Warning, &self.place(fault.span.clone()), fault);
        }
        Ok(decoded.message)
    }

    pub(crate) fn refuse(&self, faults: impl Into<Faults>) -> Stop {
        refuse(&self.name, self.text().as_ref().ok(), faults.into())
    }

    /// The file as a task's config, with a warning for each unknown field.
    pub(crate) fn config(&self) -> Result<KubernetesExecutorConfig, Stop> {
        self.accept(Ok(self.decode_config()?))
    }

    /// The file as a config that is to be written elsewhere, where an unknown field would be lost.
    pub(crate) fn config_without_unknown_fields(&self) -> Result<KubernetesExecutorConfig, Stop> {
        let Decoded { message, unknown_fields, .. } = self.decode_config()?;
        for fault in &unknown_fields {
            say_at(Severity::Error, &self.place(fault.span.clone()), fault);
        }
        if unknown_fields.is_empty() { Ok(message) } else { Err(Stop::Invalid) }
    }

    /// The file as extras, where an unknown field would be lost too.
    pub(crate) fn extras(&self) -> Result<PodExtras, Stop> {
        let decoded = codec::decode::<PodExtras>(&self.bytes, self.encoding);
        let Decoded { message, unknown_fields, .. } =
            decoded.map_err(|faults| self.refuse(faults))?;
        let invalid = kfpod_policy::extras::faults(&message);
        unknown_fields
            .iter()
            .for_each(|fault| say_at(Severity::Error, &self.place(fault.span.clone()), fault));
        invalid
            .iter()
            .for_each(|fault| say_at(Severity::Error, &self.place_of(&fault.path), fault));
        if !unknown_fields.is_empty() || !invalid.is_empty() {
            return Err(Stop::Invalid);
        }
        if message == PodExtras::default() {
            say_at(Severity::Warning, &self.place(None), "is empty, so it adds no setting");
        }
        Ok(message)
    }

    fn decode_config(&self) -> Result<Decoded<KubernetesExecutorConfig>, Stop> {
        let decoded = codec::decode::<KubernetesExecutorConfig>(&self.bytes, self.encoding);
        let is_of_another_kind = |fault: &Fault| {
            matches!(fault.path.to_string().as_str(), "kind" | "containers" | "root" | "platforms")
        };
        if let Some(fault) = decoded
            .iter()
            .flat_map(|decoded| &decoded.unknown_fields)
            .find(|fault| is_of_another_kind(fault))
        {
            let message = format!(
                "has the field {}, so it is no KubernetesExecutorConfig; check the order of the files",
                fault.path
            );
            return Err(self.refuse(Fault::new(message).at(fault.span.clone())));
        }
        let decoded = decoded.map_err(|faults| self.refuse(faults))?;
        // A failed redirect leaves such a file. One that is meant to be empty can say `{}`.
        if decoded.message == Default::default() && self.parse().as_ref().is_ok_and(Vec::is_empty) {
            say_at(Severity::Warning, &self.place(None), "is empty, so it adds no setting");
        }
        Ok(decoded)
    }

    /// The position of a diagnostic's field in this config.
    pub(crate) fn place_of_setting(&self, diagnostic: &Diagnostic) -> Place<'_> {
        let constant = diagnostic.path.clone().field("runtimeValue").field("constant");
        self.place_of(&constant.join(&diagnostic.within))
    }

    /// `name:line:column` for a value of the file's only document, or else the name.
    pub(crate) fn place_of(&self, path: &FieldPath) -> Place<'_> {
        match self.parse().as_deref() {
            Ok([document]) if document.entries().is_some() => {
                self.place(Some(document.locate(path)))
            }
            _ => self.place(None),
        }
    }

    pub(crate) fn place(&self, span: Option<Range<usize>>) -> Place<'_> {
        place(&self.name, self.text().as_ref().ok(), span)
    }

    fn text(&self) -> &Result<Text, Fault> {
        self.text.get_or_init(|| Text::decode(&self.bytes))
    }

    fn parse(&self) -> &Result<Vec<Node>, Fault> {
        self.documents.get_or_init(|| self.text().as_ref().map_err(Fault::clone)?.documents())
    }
}

/// Reads a text that may be larger than [`Input::MAX_BYTES`], and keeps no more of it than `parse` does.
pub(crate) fn parse_large<T>(
    path: &Path,
    source: impl Read,
    max_bytes: u64,
    parse: impl FnOnce(&Text) -> Result<T, Fault>,
) -> Result<T, Stop> {
    let name = name_of(path);
    let text = Text::try_from(read_bytes(path, source, max_bytes)?)
        .map_err(|fault| refuse(&name, None, fault.into()))?;
    parse(&text).map_err(|fault| refuse(&name, Some(&text), fault.into()))
}

fn read_bytes(path: &Path, source: impl Read, max_bytes: u64) -> Result<Vec<u8>, Stop> {
    let bytes = read_start(source, max_bytes + 1).map_err(|cause| unusable_file(path, cause))?;
    if bytes.len() as u64 > max_bytes {
        return Err(unusable_file(
            path,
            format_args!("is larger than the limit of {} MiB", max_bytes >> 20),
        ));
    }
    Ok(bytes)
}

/// A file, or standard input for `-`.
pub(crate) fn open(path: &Path) -> Result<Box<dyn Read>, Stop> {
    static STDIN_IS_TAKEN: AtomicBool = AtomicBool::new(false);
    if path != Path::new("-") {
        Ok(Box::new(File::open(path).map_err(|cause| unusable_file(path, cause))?))
    } else if STDIN_IS_TAKEN.swap(true, Ordering::Relaxed) {
        Err(unusable_file(path, "can be read only once; name a file for the other input"))
    } else {
        Ok(Box::new(io::stdin()))
    }
}

pub(crate) fn read_start(source: impl Read, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(8 << 10);
    source.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Prints why a file cannot be read or written.
pub(crate) fn unusable_file(path: &Path, cause: impl Display) -> Stop {
    say_at(Severity::Error, &place(&name_of(path), None, None), cause);
    Stop::Unusable
}

pub(crate) fn name_of(path: &Path) -> String {
    if path == Path::new("-") { "<stdin>".to_owned() } else { path.display().to_string() }
}

pub(crate) fn place<'a>(
    file: &'a str,
    text: Option<&Text>,
    span: Option<Range<usize>>,
) -> Place<'a> {
    Place {
        file: file.into(),
        position: text.zip(span).map(|(text, span)| text.position(span.start)),
    }
}

/// Prints why a file cannot be used.
pub(crate) fn refuse(name: &str, text: Option<&Text>, Faults(faults): Faults) -> Stop {
    for fault in &faults {
        say_at(Severity::Error, &place(name, text, fault.span.clone()), fault);
    }
    // A fault with a path is in a file that could be read.
    if faults.iter().any(|fault| fault.path.segments().is_empty()) {
        Stop::Unusable
    } else {
        Stop::Invalid
    }
}
