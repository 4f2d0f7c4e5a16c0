//! A list of names in a sentence.

use std::borrow::Borrow;

/// The first few names, as in `a, b and c` or `a, b, c and 7 more`.
pub fn abbreviated(names: &[impl Borrow<str>]) -> String {
    const SHOWN: usize = 3;
    match names {
        [] | [_] => names.concat(),
        [first @ .., last] if first.len() < SHOWN => {
            format!("{} and {}", first.join(", "), last.borrow())
        }
        _ => format!("{} and {} more", names[..SHOWN].join(", "), names.len() - SHOWN),
    }
}
