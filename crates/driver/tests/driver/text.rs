//! Placeholders and quantities.

use kfpod_driver::placeholder::{Reader, fill};
use kfpod_k8s::validate::Quantity;

#[test]
fn fill_replaces_the_innermost_braces_once() {
    for (reader, text, value, expected) in [
        (Reader::Plain, "{{x}}-{{other}}-{{x", "a", "a-{{other}}-{{x"),
        (Reader::Plain, "{{{x}}}", "a", "{a}"),
        (Reader::Plain, "{{x}}", "{{x}} $(A)", "{{x}} $(A)"),
        (Reader::Kubelet, "{{x}}", "$(A) $B", "$$(A) $B"),
        (Reader::Kubelet, "${{x}}", "(A)", "$$(A)"),
        (Reader::Kubelet, "{{x}}(A)", "$", "$$(A)"),
    ] {
        let filled = fill(text, reader, |name| (name == "x").then(|| value.to_owned()));
        assert_eq!(filled, expected, "{text} with {value}");
    }
}

#[test]
fn quantities_are_exact_and_round_away_from_zero() {
    for (text, millis) in [
        ("500m", 500),
        ("+.5", 500),
        ("1.5Ki", 1_536_000),
        ("1e3", 1_000_000),
        ("1E", 10_i128.pow(21)),
        ("9007199254740993", 9_007_199_254_740_993_000),
        ("1e-99", 1),
        ("-1n", -1),
    ] {
        assert_eq!(text.parse().map(Quantity::millis), Ok(millis), "{text}");
    }
}

#[test]
fn a_faulty_quantity_is_named() {
    for text in ["", ".", "Gi", "5GB", "1K", "1 Gi", "1.2.3", "1e", "1e999"] {
        let message = text.parse::<Quantity>().unwrap_err().to_string();
        assert!(message.starts_with(&format!("{text:?}")), "{message}");
    }
}
