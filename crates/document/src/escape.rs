//! The characters that are never written raw.

use std::borrow::Cow;

/// Whether a character could drive a terminal or reorder its line, or is one that YAML readers
/// refuse or take for a line end. Line feeds and tabs count too.
pub fn needs_escape(character: char) -> bool {
    let sets_direction = matches!(
        character,
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}'
    );
    character.is_control()
        || sets_direction
        || matches!(character, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// Like [`needs_escape`], but for the two that lay out a document.
pub(crate) fn needs_quotes(character: char) -> bool {
    needs_escape(character) && !matches!(character, '\n' | '\t')
}

/// Whether the text has a character that [`needs_quotes`].
pub(crate) fn any_needs_quotes(text: &str) -> bool {
    // Without an early exit, this looks at many bytes at once.
    let is_plain = |byte| matches!(byte, b' '..=b'~' | b'\n');
    !text.bytes().fold(true, |all, byte| all & is_plain(byte)) && text.contains(needs_quotes)
}

/// JSON or YAML with `\uXXXX` for each character that [`needs_escape`], other than line feeds and
/// tabs. All of them have to stand between double quotes, where both languages read that escape.
pub fn in_quotes(text: &str) -> Cow<'_, str> {
    if !any_needs_quotes(text) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if needs_quotes(character) {
            escaped += &format!("\\u{:04x}", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    escaped.into()
}

/// Keeps a user's text from moving the cursor, from reordering its line, or from starting a line
/// that CI reads as a command.
pub fn printable(text: &str) -> String {
    let mut printable = String::with_capacity(text.len());
    for character in text.chars() {
        if needs_escape(character) {
            printable.extend(character.escape_debug())
        } else {
            printable.push(character)
        }
    }
    printable
}
