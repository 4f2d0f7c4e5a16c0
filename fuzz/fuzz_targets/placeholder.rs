//! Filling in placeholders. The input's first line is the value, and the rest is the text.
#![no_main]

use kfpod_driver::placeholder::{Reader, fill, input_name};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (value, text) = input.split_once('\n').unwrap_or(("$(A)", input));
    let itself = |expression: &str| {
        assert!(input_name(expression).is_none_or(|name| expression.contains(name)));
        Some(format!("{{{{{expression}}}}}"))
    };
    assert_eq!(fill(text, Reader::Plain, itself), text);
    assert_eq!(fill(text, Reader::Kubelet, |_| None), text);

    // What the text itself says to the kubelet is its author's business.
    let text = text.replace("$$", "$ ").replace("$(", "$ ");
    let filled = |reader| fill(&text, reader, |_| Some(value.to_owned()));
    assert_eq!(expand(&filled(Reader::Kubelet)), filled(Reader::Plain));
});

/// Reads a string as the kubelet does, and fails where a reference to a variable opens.
fn expand(text: &str) -> String {
    let parts: Vec<&str> = text.split("$$").collect();
    assert!(!parts.iter().any(|part| part.contains("$(")), "{text:?}");
    parts.join("$")
}
