//! The modules and dependencies of widely used packages.

use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

struct Package {
    modules: &'static str,
    dependencies: &'static str,
}

/// By normalized name. An extra has a row of its own, as `name[extra]`.
static TABLE: LazyLock<BTreeMap<&str, Package>> = LazyLock::new(|| {
    let rows = include_str!("packages.txt").lines().filter(|line| !line.starts_with('#'));
    rows.filter_map(|row| {
        let mut cells = row.split('|').map(str::trim);
        Some((cells.next()?, Package { modules: cells.next()?, dependencies: cells.next()? }))
    })
    .collect()
});

/// Whether a dotted name is the module, or is inside it.
pub(crate) fn is_within(path: &str, module: &str) -> bool {
    path.strip_prefix(module).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// A package that has the dotted name, and its module that holds it.
pub(crate) fn provider(path: &str) -> Option<(&'static str, &'static str)> {
    let modules = TABLE.iter().flat_map(|(name, package)| {
        package.modules.split_whitespace().map(move |module| (*name, module))
    });
    modules.filter(|(_, module)| is_within(path, module)).min_by_key(|(_, it)| !it.len())
}

pub(crate) fn has_dependencies(name: &str) -> bool {
    TABLE.get(name).is_some_and(|package| !package.dependencies.is_empty())
}

/// The modules that installing the packages gives, or none if the table lacks one of them.
pub(crate) fn modules<'n>(
    names: impl Iterator<Item = (&'n str, bool)>,
) -> Option<HashSet<&'static str>> {
    let (mut pending, mut seen, mut modules) =
        (Vec::from_iter(names), HashSet::new(), HashSet::new());
    while let Some((name, with_dependencies)) = pending.pop() {
        if seen.insert((name, with_dependencies)) {
            let package = TABLE.get(name)?;
            modules.extend(package.modules.split_whitespace());
            let dependencies = package.dependencies.split_whitespace();
            pending.extend(dependencies.filter(|_| with_dependencies).map(|name| (name, true)));
        }
    }
    Some(modules)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_dependency_has_a_row() {
        let all = TABLE.values().flat_map(|package| package.dependencies.split_whitespace());
        assert_eq!(all.filter(|name| !TABLE.contains_key(name)).collect::<Vec<_>>(), [""; 0]);
    }
}
