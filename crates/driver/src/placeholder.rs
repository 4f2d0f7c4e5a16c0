//! The `{{…}}` placeholders in a pipeline's strings.

use std::borrow::Cow;
use std::ops::Range;

/// Who reads a string after it is filled in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reader {
    /// Nobody interprets it.
    Plain,
    /// The kubelet, which expands `$(VAR)` in a command, an argument or a variable's value.
    Kubelet,
}

/// Replaces each `{{expression}}` for which `value` gives a text.
///
/// What goes in stays text: it is not searched for placeholders, and it is escaped for `reader`.
///
/// ```
/// use kfpod_driver::placeholder::{Reader, fill};
///
/// let value = |expression: &str| (expression == "note").then(|| "$(TOKEN)".to_owned());
/// assert_eq!(fill("$(HOME) {{note}} {{other}}", Reader::Kubelet, value), "$(HOME) $$(TOKEN) {{other}}");
/// ```
pub fn fill(
    text: &str,
    reader: Reader,
    mut value: impl FnMut(&str) -> Option<String>,
) -> Cow<'_, str> {
    let (mut filled, mut copied) = (String::new(), 0);
    for Range { start, end } in spans(text) {
        if let Some(value) = value(&text[start + 2..end - 2]) {
            filled.push_str(&text[copied..start]);
            match reader {
                Reader::Plain => filled.push_str(&value),
                Reader::Kubelet => push_escaped(&mut filled, &text[copied..start], &value),
            }
            copied = end;
        }
    }
    if copied == 0 { Cow::Borrowed(text) } else { Cow::Owned(filled + &text[copied..]) }
}

/// The `NAME` of the expression `$.inputs.parameters['NAME']`.
pub fn input_name(expression: &str) -> Option<&str> {
    let quoted = expression.strip_prefix("$.inputs.parameters[")?.strip_suffix(']')?;
    ['\'', '"'].into_iter().find_map(|mark| {
        quoted.strip_prefix(mark)?.strip_suffix(mark).filter(|name| !name.contains(mark))
    })
}

/// The expressions between `{{` and `}}` in a text.
pub fn expressions(text: &str) -> impl Iterator<Item = &str> {
    spans(text).map(|span| &text[span.start + 2..span.end - 2])
}

/// The innermost braces count, since a placeholder can stand inside JSON.
fn spans(text: &str) -> impl Iterator<Item = Range<usize>> {
    let (bytes, mut searched) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        let first_open = find_pair(text, b'{', searched)?;
        let close = find_pair(text, b'}', first_open)?;
        let open = bytes[first_open..close].array_windows().rposition(|pair| pair == b"{{")?;
        searched = close + 2;
        Some(first_open + open..searched)
    })
}

/// Where a byte first stands twice in a row, at or after `from`. `str::find` would take longer to
/// prepare its search than most texts take to read.
pub fn find_pair(text: &str, byte: u8, from: usize) -> Option<usize> {
    let rest = text.as_bytes().get(from..)?;
    let is_pair = |at: &usize| rest.get(at + 1) == Some(&byte);
    memchr::memchr_iter(byte, rest).find(is_pair).map(|at| from + at)
}

/// The cause and the cure, if the expression is a token that a Python f-string left behind.
pub fn leaked_channel(expression: &str) -> Option<String> {
    expression.starts_with("channel:").then(|| {
        format!(
            "holds the token {{{{{}}}}}, which nothing fills in; an f-string or str() of a pipeline input \
             or a task's output leaves it behind, so pass the value itself",
            expression.escape_debug()
        )
    })
}

/// The kubelet reads `$$` as `$` and `$(` as a reference, and leaves any other `$` alone. A value
/// leaves no `$` open, so only what was `written` since the last one can.
fn push_escaped(text: &mut String, written: &str, value: &str) {
    let open_dollar = written.bytes().rev().take_while(|&byte| byte == b'$').count() % 2 == 1;
    if open_dollar && (value.is_empty() || value.starts_with(['$', '('])) {
        text.push('$');
    }
    let mut parts = value.split_inclusive('$').peekable();
    while let Some(part) = parts.next() {
        text.push_str(part);
        if part.ends_with('$') && parts.peek().is_none_or(|next| next.starts_with(['$', '('])) {
            text.push('$');
        }
    }
}
