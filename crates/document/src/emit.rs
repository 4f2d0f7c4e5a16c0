//! Writing YAML, in block style and with no line folded, so that the output is easy to search.
//!
//! serde's YAML writers cannot be told to quote a key, and each quotes only for its own reader.

use std::iter::repeat_n;

use serde_json::Value;

use crate::escape;

/// YAML needs a `?` before a key of more characters, with its quotes and escapes.
const LONGEST_IMPLICIT_KEY: usize = 1024;

/// One YAML document, in which kubectl, PyYAML and this crate all read each string as it is.
pub fn to_yaml(value: &Value) -> String {
    let mut out = String::new();
    node(value, 0, &mut out);
    out
}

/// Continues the current line, and indents each further one to `column`.
fn node(value: &Value, column: usize, out: &mut String) {
    match value {
        Value::Array(items) if !items.is_empty() => {
            for (index, item) in items.iter().enumerate() {
                out.extend(repeat_n(' ', if index == 0 { 0 } else { column }));
                out.push_str("- ");
                node(item, column + 2, out);
            }
            return;
        }
        Value::Object(map) if !map.is_empty() => {
            for (index, (key, value)) in map.iter().enumerate() {
                out.extend(repeat_n(' ', if index == 0 { 0 } else { column }));
                entry(key, value, column, out);
            }
            return;
        }
        Value::String(text) if text.contains('\n') && !has_unseen(text) => {
            return literal(text, column.max(2), out);
        }
        Value::String(text) if matches!(text.as_str(), "." | "#") => out.extend(["'", text, "'"]),
        Value::String(text) if is_plain(text) => out.push_str(text),
        Value::String(text) => quoted(text, out),
        Value::Number(number) => out.push_str(&portable_number(number.to_string())),
        other => out.push_str(&other.to_string()),
    }
    out.push('\n');
}

fn entry(key: &str, value: &Value, column: usize, out: &mut String) {
    let start = out.len();
    if is_plain(key) && !key.contains([':', ',', '[', ']', '{', '}']) {
        out.push_str(key);
    } else {
        quoted(key, out);
    }
    let written = &out[start..];
    if written.len() > LONGEST_IMPLICIT_KEY && written.chars().count() > LONGEST_IMPLICIT_KEY {
        out.insert_str(start, "? ");
        new_line(column, out);
    }
    out.push(':');
    let nested = match value {
        Value::Array(items) if !items.is_empty() => column,
        Value::Object(map) if !map.is_empty() => column + 2,
        leaf => {
            out.push(' ');
            return node(leaf, column + 2, out);
        }
    };
    new_line(nested, out);
    node(value, nested, out);
}

fn new_line(column: usize, out: &mut String) {
    out.push('\n');
    out.extend(repeat_n(' ', column));
}

fn literal(text: &str, column: usize, out: &mut String) {
    let content = text.trim_matches('\n');
    let indentation = if content.starts_with([' ', '\t']) { "2" } else { "" };
    let chomping = match text.strip_suffix('\n') {
        None => "-",
        Some(rest) if rest.is_empty() || rest.ends_with('\n') => "+",
        Some(_) => "",
    };
    out.extend(["|", indentation, chomping, "\n"]);
    for line in text.split_terminator('\n') {
        out.extend(repeat_n(' ', if line.is_empty() { 0 } else { column }));
        out.extend([line, "\n"]);
    }
}

fn quoted(text: &str, out: &mut String) {
    // Each escape of JSON is one of YAML too.
    out.push_str(&escape::in_quotes(&Value::from(text).to_string()));
}

/// YAML 1.1 reads `1e22` as text: a float needs a point, and its exponent a sign.
fn portable_number(json: String) -> String {
    let Some((mantissa, exponent)) = json.split_once('e') else { return json };
    let point = if mantissa.contains('.') { "" } else { ".0" };
    let sign = if exponent.starts_with(['+', '-']) { "" } else { "+" };
    format!("{mantissa}{point}e{sign}{exponent}")
}

fn has_unseen(text: &str) -> bool {
    escape::any_needs_quotes(text) || text.starts_with('\u{a0}')
}

/// Whether every reader takes the text without quotes as this string.
fn is_plain(text: &str) -> bool {
    let is_in_name = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.' | b'/');
    // Most strings of a pod are names, which need none of the searches below.
    if text.starts_with(|first: char| first.is_ascii_alphabetic()) && text.bytes().all(is_in_name) {
        return !is_keyword(text);
    }
    let first_word = text.split(' ').next().unwrap_or_default();
    let is_syntax = matches!(first_word, "" | "-" | "?" | "---" | "...")
        || text.starts_with(|first| ",:[]{}#&*!|>'\"%@`".contains(first))
        || text.ends_with(' ')
        || text.trim_end().ends_with(':')
        || text.contains(": ")
        || text.contains(['\n', '\t'])
        || text.match_indices('#').any(|(at, _)| text[..at].ends_with(char::is_whitespace));
    !(is_syntax || has_unseen(text) || is_keyword(text) || is_number(text) || is_time(text))
}

fn is_keyword(text: &str) -> bool {
    const WORDS: [&str; 12] =
        ["~", "null", "true", "false", "yes", "no", "y", "n", "on", "off", "<<", "="];
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let float = unsigned.strip_prefix('.').unwrap_or(unsigned);
    WORDS.iter().any(|word| word.eq_ignore_ascii_case(text))
        || ["inf", "nan"].iter().any(|word| word.eq_ignore_ascii_case(float))
}

/// By the widest of the readers' rules. That of YAML 1.1 takes in `1.2.3`.
fn is_number(text: &str) -> bool {
    if !text.starts_with(|first: char| first.is_ascii_digit() || "+-._".contains(first)) {
        return false;
    }
    fn unsigned(text: &str) -> &str {
        text.strip_prefix(['+', '-']).unwrap_or(text)
    }
    let text = text.replace('_', "").to_ascii_lowercase();
    let number = unsigned(&text);
    for (prefix, radix) in [("0b", 2), ("0o", 8), ("0x", 16)] {
        if let Some(digits) = number.strip_prefix(prefix) {
            return unsigned(digits).chars().all(|digit| digit.is_digit(radix));
        }
    }
    let (mantissa, exponent) = number.split_once('e').unwrap_or((number, "0"));
    let is_digits = |text: &str, more: &str| {
        !text.is_empty() && text.chars().all(|next| next.is_ascii_digit() || more.contains(next))
    };
    is_digits(mantissa, ".") && is_digits(unsigned(exponent), "")
}

/// YAML 1.1 has dates, as in `2024-01-31`, and numbers in base 60, as in `1:30`.
fn is_time(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_digit() || first == '-' || first == '+')
        && text.contains(['-', ':'])
        && text.chars().all(|next| next.is_ascii_digit() || "-+:._ TtZ".contains(next))
}
