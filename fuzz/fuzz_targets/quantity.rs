//! Quantities, compared with floating-point arithmetic.
#![no_main]

use kfpod_k8s::validate::Quantity;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(millis) = text.parse().map(Quantity::millis) else { return };
    let unsigned = text.trim_start_matches(['+', '-']);
    let magnitude = |text: String| text.parse().map(Quantity::millis).ok();
    assert_eq!(magnitude(format!("0{unsigned}")), Some(millis.abs()));
    assert_eq!(magnitude(format!("-{unsigned}")), Some(-millis.abs()));

    let number = text.trim_end_matches(char::is_alphabetic);
    let unit = match &text[number.len()..] {
        "" => 1.0,
        "n" => 1e-9,
        "u" => 1e-6,
        "m" => 1e-3,
        suffix => {
            let power = "KMGTPE".find(&suffix[..1].to_uppercase()).unwrap();
            if suffix.ends_with('i') { 1024_f64 } else { 1000_f64 }.powi(power as i32 + 1)
        }
    };
    let expected = number.parse::<f64>().unwrap() * unit * 1000.0;
    assert!((millis as f64 - expected).abs() <= 1.0 + expected.abs() * 1e-12, "{millis}");
});
