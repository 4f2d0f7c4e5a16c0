//! Writing JSON.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::Value;
use serde_json::ser::{Formatter, PrettyFormatter};

use crate::escape;

/// Writes one indented JSON document and a line end, piece by piece. Every character that
/// [`needs_escape`](super::needs_escape) is escaped in its strings.
pub fn write_json(mut writer: impl Write, value: &impl Serialize) -> io::Result<()> {
    let formatter = Escaping(PrettyFormatter::new());
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut writer, formatter))?;
    writer.write_all(b"\n")
}

/// What [`write_json`] writes, as a string.
pub fn to_json_text(value: &Value) -> String {
    escape::in_quotes(&format!("{value:#}\n")).into_owned()
}

struct Escaping(PrettyFormatter<'static>);

macro_rules! delegate {
    ($($method:ident($($flag:ident)?)),+) => {$(
        fn $method<W: ?Sized + Write>(&mut self, writer: &mut W $(, $flag: bool)?) -> io::Result<()> {
            self.0.$method(writer $(, $flag)?)
        }
    )+};
}

impl Formatter for Escaping {
    delegate! {
        begin_array(), end_array(), begin_array_value(first), end_array_value(),
        begin_object(), end_object(), begin_object_key(first), begin_object_value(), end_object_value()
    }

    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        writer: &mut W,
        fragment: &str,
    ) -> io::Result<()> {
        writer.write_all(escape::in_quotes(fragment).as_bytes())
    }
}

/// Serializes a report as the command prints it, with its credentials masked.
pub fn serialize_masked<S: serde::Serializer>(
    report: &serde_json::Value,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    match crate::credential::mask_credentials(&to_json_text(report)) {
        std::borrow::Cow::Borrowed(_) => report.serialize(serializer),
        std::borrow::Cow::Owned(masked) => serde_json::from_str::<serde_json::Value>(&masked)
            .map_err(serde::ser::Error::custom)?
            .serialize(serializer),
    }
}
