//! The `{{…}}` placeholders in a pipeline's strings.

use std::borrow::Cow;

/// Who reads a string after it is filled in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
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
    // Most strings have none, and one byte is far cheaper to search for than two.
    if !text.bytes().any(|byte| byte == b'{') {
        return Cow::Borrowed(text);
    }
    let mut filled = String::new();
    let (mut copied, mut searched) = (0, 0);
    while let Some(first_open) = text[searched..].find("{{").map(|at| searched + at) {
        let Some(close) = text[first_open..].find("}}").map(|at| first_open + at) else { break };
        // The innermost braces count, since a placeholder can stand inside JSON.
        let open = first_open + text[first_open..close].rfind("{{").unwrap_or(0);
        searched = close + 2;
        if let Some(value) = value(&text[open + 2..close]) {
            filled.push_str(&text[copied..open]);
            match reader {
                Reader::Plain => filled.push_str(&value),
                Reader::Kubelet => push_escaped(&mut filled, &text[copied..open], &value),
            }
            copied = searched;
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

/// Whether Argo Workflows fills in the expression, as it does `workflow.uid`.
pub fn is_argo_variable(expression: &str) -> bool {
    const OF_WORKFLOW: [&str; 15] = [
        "annotations",
        "creationTimestamp",
        "duration",
        "failures",
        "labels",
        "mainEntrypoint",
        "name",
        "namespace",
        "outputs",
        "parameters",
        "priority",
        "scheduledTime",
        "serviceAccountName",
        "status",
        "uid",
    ];
    match expression.trim().strip_prefix("workflow.").and_then(|rest| rest.split('.').next()) {
        Some(field) => OF_WORKFLOW.contains(&field),
        None => matches!(expression.trim(), "pod.name" | "node.name" | "retries"),
    }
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
