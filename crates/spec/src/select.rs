//! Chooses tasks by path or glob.

use std::collections::BTreeSet;

use wildmatch::WildMatch;

use crate::suggestion;
use crate::task_path::without_iterations;

/// Which of the task `paths` the patterns choose. No pattern chooses them all.
///
/// In a pattern, `*` is any text and `?` any character. It chooses a task when it matches the
/// task's path, with or without the iterations in brackets, or the path of a DAG above the task.
/// A pattern that matches no path is tried on the tasks' own names. The error is a message about
/// one that chooses nothing.
///
/// ```
/// let paths = ["prepare", "for-loop-1[0]/train", "for-loop-1[1]/train"];
/// assert_eq!(kfpod_spec::select_tasks(&["train"], &paths)?, [false, true, true]);
/// assert_eq!(kfpod_spec::select_tasks(&["*[1]", "prep*"], &paths)?, [true, false, true]);
/// # Ok::<(), String>(())
/// ```
pub fn select_tasks(patterns: &[impl AsRef<str>], paths: &[&str]) -> Result<Vec<bool>, String> {
    let mut chosen = vec![patterns.is_empty(); paths.len()];
    for pattern in patterns.iter().map(AsRef::as_ref) {
        let glob = WildMatch::new(pattern);
        let or_above = |path: &str| {
            glob.matches(path) || path.match_indices('/').any(|(end, _)| glob.matches(&path[..end]))
        };
        let by_path = |path: &str| or_above(path) || or_above(&without_iterations(path));
        let by_name = |path: &str| {
            without_iterations(path).rsplit('/').next().is_some_and(|name| glob.matches(name))
        };
        let matching = |matches: &dyn Fn(&str) -> bool| {
            Some(paths.iter().map(|path| matches(path)).collect::<Vec<_>>())
                .filter(|found| found.contains(&true))
        };
        let found = matching(&by_path).or_else(|| matching(&by_name));
        let found = found.ok_or_else(|| {
            // A pattern without a slash is most likely meant as a task's own name.
            let known: BTreeSet<&str> = if pattern.contains('/') {
                paths.iter().copied().collect()
            } else {
                paths.iter().filter_map(|path| path.rsplit('/').next()?.split('[').next()).collect()
            };
            format!(
                "the pipeline has no task that matches {pattern:?}{}",
                suggestion(pattern, known)
            )
        })?;
        chosen.iter_mut().zip(found).for_each(|(chosen, found)| *chosen |= found);
    }
    Ok(chosen)
}
