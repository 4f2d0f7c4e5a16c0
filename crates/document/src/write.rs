//! Writing YAML and JSON.

use std::borrow::Cow;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::sync::LazyLock;

use serde::{Serialize, Serializer};
use serde_json::Value;
use serde_json::ser::{Formatter, PrettyFormatter};
use serde_saphyr::DoubleQuoted;

use crate::Fault;
use crate::escape;
use crate::scalar::Scalar;

/// One YAML document, in which kubectl, PyYAML and this crate all read each string as it is.
pub fn to_yaml(value: &Value) -> Result<String, Fault> {
    // Folding long lines would make the output hard to search.
    let options =
        serde_saphyr::ser_options! { folded_wrap_chars: usize::MAX, min_fold_chars: usize::MAX };
    serde_saphyr::to_string_with_options(&Portable(value), options)
        .map(|yaml| escape::in_quotes(&yaml.replace(&*QUOTE_KEY, "")).into_owned())
        .map_err(|error| Fault::new(format!("cannot be written as YAML: {error}")))
}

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

struct Portable<'a>(&'a Value);

impl Serialize for Portable<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::String(text) => PortableText(text).serialize(serializer),
            Value::Array(items) => serializer.collect_seq(items.iter().map(Portable)),
            Value::Object(map) => serializer
                .collect_map(map.iter().map(|(key, value)| (portable_key(key), Portable(value)))),
            other => other.serialize(serializer),
        }
    }
}

struct PortableText<'a>(&'a str);

impl Serialize for PortableText<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if must_be_quoted(self.0) {
            DoubleQuoted(self.0).serialize(serializer)
        } else {
            serializer.serialize_str(self.0)
        }
    }
}

/// serde-saphyr cannot be told to quote a key, but it quotes one that starts with `#`. This goes
/// before such a key, and is taken out of the result. It is random, so that no user's text holds it.
static QUOTE_KEY: LazyLock<String> =
    LazyLock::new(|| format!("#{:016x}", RandomState::new().hash_one(())));

fn portable_key(key: &str) -> Cow<'_, str> {
    if !must_be_quoted(key) {
        return key.into();
    }
    // A key of over 1,024 characters needs a `?`, and serde-saphyr counts before the escapes go in.
    let growth = escape::in_quotes(key).chars().count() - key.chars().count();
    (QUOTE_KEY.repeat(1 + growth / QUOTE_KEY.len()) + key).into()
}

fn must_be_quoted(text: &str) -> bool {
    // YAML 1.1 also has dates (2024-01-31), base-60 numbers (1:30) and the tokens `<<` and `=`.
    let dated = text
        .starts_with(|first: char| first.is_ascii_digit() || first == '-' || first == '+')
        && text.contains(['-', ':'])
        && text
            .chars()
            .all(|character| character.is_ascii_digit() || "-+:._ TtZ".contains(character));
    let is_unseen = text.contains(escape::needs_quotes) || text.starts_with('\u{a0}');
    dated || is_unseen || matches!(text, "<<" | "=") || Scalar::of_yaml(text) != Scalar::String
}
