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

use crate::message::{Error, FilePosition, Listener};

/// A file that was read whole.
pub struct Input {
    /// What messages call it.
    pub name: String,
    /// Its content.
    pub bytes: Vec<u8>,
    /// What the file's extension says.
    pub encoding: Option<Encoding>,
    text: OnceLock<Result<Text, Fault>>,
    documents: OnceLock<Result<Vec<Node>, Fault>>,
}

impl Input {
    pub(crate) const MAX_BYTES: u64 = 64 << 20;

    /// Reads a file, or standard input for `-`.
    pub fn read(path: &Path) -> Result<Self, Error> {
        Ok(Self::new(path, read_bytes(path, open(path)?, Self::MAX_BYTES)?))
    }

    /// Takes bytes as the content of the file at `path`.
    pub fn new(path: &Path, bytes: Vec<u8>) -> Self {
        let (text, documents) = Default::default();
        Self { name: name_of(path), bytes, encoding: Encoding::of_path(path), text, documents }
    }

    /// The file as a YAML or JSON stream.
    pub fn documents(&self) -> Result<&[Node], Error> {
        self.parse().as_deref().map_err(|fault| self.refuse(fault.clone()))
    }

    /// Takes what was decoded from this file, with a warning for each unknown field.
    pub fn accept<T>(
        &self,
        decoded: Result<Decoded<T>, Faults>,
        listener: &dyn Listener,
    ) -> Result<T, Error> {
        let decoded = decoded.map_err(|faults| self.refuse(faults))?;
        for fault in &decoded.unknown_fields {
            listener.message(self.position(fault.span.clone()).message(Severity::Warning, fault));
        }
        Ok(decoded.message)
    }

    /// The error for faults in this file.
    pub fn refuse(&self, faults: impl Into<Faults>) -> Error {
        Error::in_file(&self.name, self.text().as_ref().ok(), faults.into())
    }

    /// The file as a task's config, with a warning for each unknown field.
    pub fn config(&self, listener: &dyn Listener) -> Result<KubernetesExecutorConfig, Error> {
        self.accept(Ok(self.decode_config(listener)?), listener)
    }

    /// The file as a config that is to be written elsewhere, where an unknown field would be lost.
    pub fn config_without_unknown_fields(
        &self,
        listener: &dyn Listener,
    ) -> Result<KubernetesExecutorConfig, Error> {
        let Decoded { message, unknown_fields, .. } = self.decode_config(listener)?;
        if unknown_fields.is_empty() {
            return Ok(message);
        }
        Err(Error::invalid(self.refuse(Faults(unknown_fields)).messages))
    }

    /// The file as extras, where an unknown field would be lost too.
    pub fn extras(&self, listener: &dyn Listener) -> Result<PodExtras, Error> {
        let decoded = codec::decode::<PodExtras>(&self.bytes, self.encoding);
        let Decoded { message, unknown_fields, .. } =
            decoded.map_err(|faults| self.refuse(faults))?;
        let mut errors = self.refuse(Faults(unknown_fields)).messages;
        for fault in kfpod_policy::extras::faults(&message) {
            errors.push(self.position_of(&fault.path).message(Severity::Error, fault));
        }
        if !errors.is_empty() {
            return Err(Error::invalid(errors));
        }
        if message == PodExtras::default() {
            self.warn_of_no_setting(listener);
        }
        Ok(message)
    }

    fn warn_of_no_setting(&self, listener: &dyn Listener) {
        listener.message(
            self.position(None).message(Severity::Warning, "is empty, so it adds no setting"),
        );
    }

    fn decode_config(
        &self,
        listener: &dyn Listener,
    ) -> Result<Decoded<KubernetesExecutorConfig>, Error> {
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
            self.warn_of_no_setting(listener);
        }
        Ok(decoded)
    }

    /// The position of a diagnostic's field in this config.
    pub fn position_of_setting(&self, diagnostic: &Diagnostic) -> FilePosition {
        let constant = diagnostic.path.clone().field("runtimeValue").field("constant");
        self.position_of(&constant.join(&diagnostic.within))
    }

    /// `name:line:column` for a value of the file's only document, or else the name.
    pub fn position_of(&self, path: &FieldPath) -> FilePosition {
        match self.parse().as_deref() {
            Ok([document]) if document.entries().is_some() => {
                self.position(Some(document.locate(path)))
            }
            _ => self.position(None),
        }
    }

    /// The position of these bytes of the text.
    pub fn position(&self, span: Option<Range<usize>>) -> FilePosition {
        FilePosition::new(&self.name, self.text().as_ref().ok(), span)
    }

    pub(crate) fn text(&self) -> &Result<Text, Fault> {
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
) -> Result<T, Error> {
    let name = name_of(path);
    let text = Text::try_from(read_bytes(path, source, max_bytes)?)
        .map_err(|fault| Error::in_file(&name, None, fault.into()))?;
    parse(&text).map_err(|fault| Error::in_file(&name, Some(&text), fault.into()))
}

fn read_bytes(path: &Path, source: impl Read, max_bytes: u64) -> Result<Vec<u8>, Error> {
    let bytes = read_start(source, max_bytes + 1).map_err(|cause| match cause.kind() {
        io::ErrorKind::IsADirectory => unusable_file(path, "is a folder; name one file here"),
        _ => unusable_file(path, cause),
    })?;
    if bytes.len() as u64 > max_bytes {
        return Err(unusable_file(
            path,
            format_args!("is larger than the limit of {} MiB", max_bytes >> 20),
        ));
    }
    Ok(bytes)
}

/// A file, or standard input for `-`.
pub(crate) fn open(path: &Path) -> Result<Box<dyn Read>, Error> {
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

/// The error for a file that cannot be read or written.
pub(crate) fn unusable_file(path: &Path, cause: impl Display) -> Error {
    Error::in_file(&name_of(path), None, Fault::new(cause.to_string()).into())
}

pub(crate) fn name_of(path: &Path) -> String {
    if path == Path::new("-") { "<stdin>".to_owned() } else { path.display().to_string() }
}
