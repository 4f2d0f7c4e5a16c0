//! Names that nothing has yet.

/// `name`, or else `name-2`, `name-3` and so on, as the SDK numbers them.
pub(crate) fn free_name(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    free_name_from(name, &mut 1, is_taken)
}

/// Starts at `number`, and leaves the result's number there.
pub(crate) fn free_name_from(
    name: &str,
    number: &mut u64,
    is_taken: impl Fn(&str) -> bool,
) -> String {
    loop {
        let candidate = if *number == 1 { name.to_owned() } else { format!("{name}-{number}") };
        if !is_taken(&candidate) {
            return candidate;
        }
        *number += 1;
    }
}
