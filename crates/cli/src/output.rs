//! Results on standard output. A report has its credentials masked here, whichever command wrote it.
//! Only the functions for data, such as a pod or a pipeline, leave the values as they are.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, StdoutLock, Write};

use clap::ValueEnum;
use kfpod_document::{mask_credentials, printable, to_yaml, write_json};
use kfpod_driver::Severity;
use kfpod_k8s::manifest::PodSpecPatch;
use kfpod_workspace::Error;
use serde::Serialize;
use serde_json::{Value, json};

use crate::messages::say;

const BUFFER_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum PodFormat {
    /// A stream of YAML documents
    Yaml,
    /// One JSON document
    Json,
    /// The podSpecPatch that Argo Workflows takes, for one pod
    Patch,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum Format {
    /// For people
    Human,
    /// One JSON document
    Json,
}

impl Format {
    /// Does the work. If that fails, a program still gets a document: `empty`, with the errors.
    pub(crate) fn answer<T>(
        self,
        mut empty: Value,
        work: impl FnOnce() -> Result<T, Error>,
    ) -> Result<T, Error> {
        let answer = work();
        if self == Self::Json
            && let Err(refusal) = &answer
        {
            empty["errors"] = json!(refusal.failures());
            print_json(&empty)?;
        }
        answer
    }
}

/// Writes a result as it is made, so that it is never in memory whole. A reader that stops early,
/// like `head`, is no error.
fn stream(write: impl FnOnce(&mut BufWriter<StdoutLock>) -> io::Result<()>) -> Result<(), Error> {
    let mut stdout = BufWriter::with_capacity(BUFFER_BYTES, io::stdout().lock());
    match write(&mut stdout).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::unusable(format_args!("cannot write the result: {error}")))
        }
        _ => Ok(()),
    }
}

/// Passes on whole lines, with their credentials masked.
struct Masked<W: Write> {
    out: W,
    pending: Vec<u8>,
}

impl<W: Write> Masked<W> {
    fn pass_on(&mut self, length: usize) -> io::Result<()> {
        let lines: Vec<u8> = self.pending.drain(..length).collect();
        self.out.write_all(mask_credentials(&String::from_utf8_lossy(&lines)).as_bytes())
    }
}

impl<W: Write> Write for Masked<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.pending.extend_from_slice(bytes);
        if self.pending.len() >= BUFFER_BYTES
            && let Some(end) = bytes.iter().rposition(|byte| *byte == b'\n')
        {
            self.pass_on(self.pending.len() - bytes.len() + end + 1)?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.pass_on(self.pending.len())
    }
}

fn stream_report(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
    stream(|out| {
        let mut masked = Masked { out, pending: Vec::new() };
        write(&mut masked).and_then(|()| masked.flush())
    })
}

pub(crate) fn print(report: impl Display) -> Result<(), Error> {
    stream_report(|out| write!(out, "{report}"))
}

pub(crate) fn print_json(report: &impl Serialize) -> Result<(), Error> {
    stream_report(|out| write_json(out, report))
}

pub(crate) fn print_data(bytes: impl AsRef<[u8]>) -> Result<(), Error> {
    stream(|out| out.write_all(bytes.as_ref()))
}

/// Prints a user's own file: byte for byte, except that a terminal is shown escapes.
pub(crate) fn print_file(bytes: &[u8]) -> Result<(), Error> {
    if !io::stdout().is_terminal() {
        return print_data(bytes);
    }
    let text = str::from_utf8(bytes).map_err(|_| {
        Error::unusable("the result would garble the terminal: redirect it, or use --in-place")
    })?;
    let mut lines = text.trim_start_matches('\u{feff}').lines();
    let shown = |line: &str| line.split('\t').map(printable).collect::<Vec<_>>().join("\t");
    stream(|out| lines.try_for_each(|line| writeln!(out, "{}", shown(line))))
}

pub(crate) fn print_json_data(value: &impl Serialize) -> Result<(), Error> {
    stream(|out| write_json(out, value))
}

pub(crate) fn print_yaml(documents: impl IntoIterator<Item = Value>) -> Result<(), Error> {
    print_documents(documents.into_iter().map(|document| to_yaml(&document)))
}

pub(crate) fn print_documents(documents: impl IntoIterator<Item = String>) -> Result<(), Error> {
    stream(|out| {
        documents.into_iter().enumerate().try_for_each(|(index, document)| {
            let marker = if index == 0 { "" } else { "---\n" };
            write!(out, "{marker}{document}")
        })
    })
}

pub(crate) fn print_patch(patch: &PodSpecPatch) -> Result<(), Error> {
    if patch.loses_metadata {
        say(
            Severity::Warning,
            "a podSpecPatch cannot hold pod metadata, so the labels and annotations are left out",
        );
    }
    if let Some(tag) = argo_tag(&patch.patch) {
        say(
            Severity::Warning,
            format_args!(
                "the patch holds {tag:?}; Argo reads {{{{…}}}} in a podSpecPatch as a variable, and fills in those that it knows"
            ),
        );
    }
    print_json_data(&patch.patch)
}

/// The first `{{…}}` in a key or a string.
fn argo_tag(value: &Value) -> Option<&str> {
    fn in_text(text: &str) -> Option<&str> {
        let rest = &text[text.find("{{")?..];
        Some(&rest[..rest.find("}}")? + 2])
    }
    match value {
        Value::String(text) => in_text(text),
        Value::Array(items) => items.iter().find_map(argo_tag),
        Value::Object(map) => {
            map.iter().find_map(|(key, value)| in_text(key).or_else(|| argo_tag(value)))
        }
        _ => None,
    }
}
