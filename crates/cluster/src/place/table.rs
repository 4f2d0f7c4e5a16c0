//! Placements for people.

use std::collections::BTreeMap;
use std::fmt;

use kfpod_check::printable;
use kfpod_pipeline::without_iterations;

use super::{Placement, Placements};

/// The first few names, and how many more there are.
pub(super) fn abbreviate<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    const SHOWN: usize = 6;
    let names: Vec<String> =
        names.into_iter().map(|name| name.escape_debug().to_string()).collect();
    match names.len().checked_sub(SHOWN) {
        Some(more @ 1..) => format!("{} and {more} more", names[..SHOWN].join(", ")),
        _ => names.join(", "),
    }
}

/// A table for each task, with equal reasons grouped. Iterations that are placed alike share one.
impl fmt::Display for Placements {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut groups: Vec<(&str, &Placement, usize)> = Vec::new();
        let mut positions = BTreeMap::new();
        for (task, placement) in &self.tasks {
            let position =
                *positions.entry((without_iterations(task), placement)).or_insert(groups.len());
            match groups.get_mut(position) {
                Some((.., others)) => *others += 1,
                None => groups.push((task, placement, 0)),
            }
        }
        for (task, placement, others) in groups {
            let alike =
                if others > 0 { format!(" and {others} more like it") } else { String::new() };
            let (fits, all) =
                (placement.fits.len(), placement.fits.len() + placement.rejected.len());
            writeln!(f, "{}{alike}: fits {fits} of {all} nodes", task.escape_debug())?;
            write_rows(f, placement)?;
            writeln!(f)?;
        }
        for (role, placement) in
            self.system_pods.iter().filter(|(_, placement)| placement.fits.is_empty())
        {
            let consequence = if role == "driver" { "no task starts" } else { "no importer runs" };
            writeln!(
                f,
                "KFP's {role} pod: fits 0 of {} nodes, so {consequence}",
                placement.rejected.len()
            )?;
            write_rows(f, placement)?;
            writeln!(
                f,
                "  help: give it tolerations with a site policy for the role {role}, or in Argo's workflowDefaults\n"
            )?;
        }
        let unschedulable =
            self.tasks.iter().filter(|(_, placement)| placement.fits.is_empty()).count();
        writeln!(f, "Tasks that fit no node: {unschedulable} of {}.", self.tasks.len())?;
        writeln!(
            f,
            "Not judged: other pods and affinity to them, volume topology, resource claims."
        )
    }
}

fn write_rows(f: &mut fmt::Formatter<'_>, placement: &Placement) -> fmt::Result {
    let mut by_reason: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (node, reasons) in &placement.rejected {
        reasons.iter().for_each(|reason| by_reason.entry(reason).or_default().push(node));
    }
    let mut rows: Vec<(&str, Vec<&str>)> = by_reason.into_iter().collect();
    rows.sort_by_key(|(_, nodes)| std::cmp::Reverse(nodes.len()));
    if !placement.fits.is_empty() {
        rows.insert(0, ("fits", placement.fits.iter().map(String::as_str).collect()));
    }
    let width = rows.iter().map(|(reason, _)| reason.len()).max().unwrap_or(0).min(60);
    for (reason, nodes) in rows {
        writeln!(
            f,
            "  {:>4}  {:<width$}  {}",
            nodes.len(),
            reason.escape_debug().to_string(),
            abbreviate(nodes)
        )?;
    }
    placement
        .near_misses
        .iter()
        .try_for_each(|miss| writeln!(f, "  near miss: {}", printable(miss)))?;
    placement.not_judged.iter().try_for_each(|part| {
        writeln!(f, "  not judged: a value in {part} is not known before the run")
    })
}
