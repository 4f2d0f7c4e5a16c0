//! Files that a command reads.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use kfpod_driver::{Diagnostic, Severity};
use kfpod_types::codec::{self, Decoded, Encoding};
use kfpod_types::document::{Node, Text};
use kfpod_types::{Fault, Faults, FieldPath, KubernetesExecutorConfig};

use crate::messages::{Stop, say, unusable};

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
        Self::try_read(path).map_err(|cause| unusable(format_args!("{}: {cause}", name_of(path))))
    }

    fn try_read(path: &Path) -> io::Result<Self> {
        static STDIN_IS_TAKEN: AtomicBool = AtomicBool::new(false);
        let source: Box<dyn Read> = if path != Path::new("-") {
            Box::new(File::open(path)?)
        } else if STDIN_IS_TAKEN.swap(true, Ordering::Relaxed) {
            return Err(io::Error::other("can be read only once; name a file for the other input"));
        } else {
            Box::new(io::stdin())
        };
        let mut bytes = Vec::with_capacity(8 << 10);
        if source.take(Self::MAX_BYTES + 1).read_to_end(&mut bytes)? as u64 > Self::MAX_BYTES {
            return Err(io::Error::other(format!(
                "is larger than the limit of {} MiB",
                Self::MAX_BYTES >> 20
            )));
        }
        let (text, documents) = Default::default();
        Ok(Self { name: name_of(path), bytes, encoding: Encoding::of_path(path), text, documents })
    }

    pub(crate) fn as_text(&self) -> Result<&Text, Stop> {
        self.text().as_ref().map_err(|fault| self.refuse(fault.clone()))
    }

    /// The file as a YAML or JSON stream.
    pub(crate) fn documents(&self) -> Result<&[Node], Stop> {
        self.parse().as_deref().map_err(|fault| self.refuse(fault.clone()))
    }

    /// Warns of the unknown fields of what was decoded from this file, or prints why nothing was.
    pub(crate) fn accept<T>(&self, decoded: Result<Decoded<T>, Faults>) -> Result<T, Stop> {
        let decoded = decoded.map_err(|faults| self.refuse(faults))?;
        for fault in &decoded.unknown_fields {
            say(Severity::Warning, format_args!("{}: {fault}", self.place(fault.span.clone())));
        }
        Ok(decoded.message)
    }

    pub(crate) fn refuse(&self, faults: impl Into<Faults>) -> Stop {
        refuse(&self.name, self.text().as_ref().ok(), faults.into())
    }

    /// The file as a task's config.
    pub(crate) fn config(&self) -> Result<KubernetesExecutorConfig, Stop> {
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
        self.accept(decoded)
    }

    /// The position of a diagnostic's field in this config.
    pub(crate) fn place_of_setting(&self, diagnostic: &Diagnostic) -> String {
        let constant = diagnostic.path.clone().field("runtimeValue").field("constant");
        self.place_of(&constant.join(&diagnostic.within))
    }

    /// `name:line:column` for a value of the file's only document, or else the name.
    pub(crate) fn place_of(&self, path: &FieldPath) -> String {
        match self.parse().as_deref() {
            Ok([document]) if document.entries().is_some() => {
                self.place(Some(document.locate(path)))
            }
            _ => self.name.clone(),
        }
    }

    pub(crate) fn place(&self, span: Option<Range<usize>>) -> String {
        place(&self.name, self.text().as_ref().ok(), span)
    }

    fn text(&self) -> &Result<Text, Fault> {
        self.text.get_or_init(|| Text::decode(&self.bytes))
    }

    fn parse(&self) -> &Result<Vec<Node>, Fault> {
        self.documents.get_or_init(|| self.text().as_ref().map_err(Fault::clone)?.documents())
    }
}

fn name_of(path: &Path) -> String {
    if path == Path::new("-") { "<stdin>".to_owned() } else { path.display().to_string() }
}

/// `name:line:column`, or just the name where there is no position.
pub(crate) fn place(name: &str, text: Option<&Text>, span: Option<Range<usize>>) -> String {
    match text.zip(span).map(|(text, span)| text.position(span.start)) {
        Some((line, column)) => format!("{name}:{line}:{column}"),
        None => name.to_owned(),
    }
}

/// Prints why a file cannot be used.
pub(crate) fn refuse(name: &str, text: Option<&Text>, Faults(faults): Faults) -> Stop {
    for fault in &faults {
        say(Severity::Error, format_args!("{}: {fault}", place(name, text, fault.span.clone())));
    }
    // A fault with a path is in a file that could be read.
    if faults.iter().any(|fault| fault.path.segments().is_empty()) {
        Stop::Unusable
    } else {
        Stop::Invalid
    }
}
