//! Other names for a report's files.

use std::collections::HashMap;

use super::{Entry, Report};

impl Report {
    /// Gives each file the name that `rename` returns, if it returns one. A CI service shows a finding
    /// only if its path starts at the repository's root.
    pub fn rename_files(&mut self, rename: impl Fn(&str) -> Option<String>) {
        let of_entries = self.entries.iter_mut().flat_map(|Entry { file, finding }| {
            let locations = [
                Some(&mut finding.location),
                finding.origin.as_mut(),
                finding.task_location.as_mut(),
            ];
            locations.into_iter().filter_map(|location| location?.file.as_mut()).chain([file])
        });
        let of_failures = self.failures.iter_mut().filter_map(|failure| failure.file.as_mut());
        let mut known = HashMap::new();
        for file in of_entries.chain(of_failures).chain(&mut self.checked) {
            if let Some(name) = known.entry(file.clone()).or_insert_with(|| rename(file)) {
                file.clone_from(name);
            }
        }
    }
}
