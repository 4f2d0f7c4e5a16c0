//! Help with names that a user mistyped.

use std::cmp::Reverse;

/// Suggestions for the first few faults of a file. Each reads many names, and one renaming can give
/// every task a fault.
#[derive(Default)]
pub(crate) struct Suggestions {
    given: usize,
}

impl Suggestions {
    /// Like [`suggestion`], and empty once enough were given.
    pub(crate) fn next<'a>(
        &mut self,
        name: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> String {
        const MOST: usize = 20;
        self.given += 1;
        if self.given > MOST { String::new() } else { suggestion(name, known) }
    }
}

/// How many bytes two names share at their starts and at their ends, in either letter case.
fn shared_ends(a: &str, b: &str) -> usize {
    let is_same = |(a, b): &(u8, u8)| a.eq_ignore_ascii_case(b);
    let start = a.bytes().zip(b.bytes()).take_while(is_same).count();
    start + a.bytes().rev().zip(b.bytes().rev()).take_while(is_same).count()
}

/// `; did you mean …?`, or else the first few of the names that exist.
pub fn suggestion<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const LISTED: usize = 8;
    // An edit distance costs the product of two lengths, so only the likeliest names get one.
    const COMPARED: usize = 16;
    let known: Vec<&str> = known.into_iter().take(1000).collect();
    let similarity = |candidate: &str| {
        strsim::normalized_damerau_levenshtein(&name.to_lowercase(), &candidate.to_lowercase())
    };
    let mut comparable: Vec<&str> =
        known.iter().copied().filter(|candidate| candidate.len().max(name.len()) <= 200).collect();
    if comparable.len() > COMPARED {
        comparable.sort_by_cached_key(|candidate| Reverse(shared_ends(name, candidate)));
        comparable.truncate(COMPARED);
    }
    let best = comparable
        .into_iter()
        .map(|candidate| (similarity(candidate), candidate))
        .max_by(|a, b| a.0.total_cmp(&b.0));
    match best {
        Some((similarity, best)) if similarity >= 0.6 => format!("; did you mean {best:?}?"),
        _ if known.is_empty() => String::new(),
        _ => {
            let listed: Vec<String> =
                known.iter().take(LISTED).map(|name| format!("{name:?}")).collect();
            format!(
                "; it has {}{}",
                listed.join(", "),
                if known.len() > LISTED { " and more" } else { "" }
            )
        }
    }
}
