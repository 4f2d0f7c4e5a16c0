//! Placements for people.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use kfpod_document::printable;
use kfpod_spec::without_iterations;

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
            let now = match placement.fits_now.as_ref().filter(|_| fits > 0).map(Vec::len) {
                Some(0) => ", but must wait".to_owned(),
                Some(count) => format!(", {count} of them now"),
                None => String::new(),
            };
            writeln!(f, "{}{alike}: fits {fits} of {all} nodes{now}", task.escape_debug())?;
            write_rows(f, placement)?;
            if (1..=others).contains(&placement.at_once) {
                writeln!(
                    f,
                    "  the nodes have room for {} of these {} at one time",
                    placement.at_once,
                    others + 1
                )?;
            }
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
        if self.has_added_tolerations {
            writeln!(
                f,
                "Each task is taken to tolerate the taint of its extended resources, as on GKE and EKS; --extended-resource-toleration decides that."
            )?;
        }
        if self.tasks.iter().all(|(_, placement)| placement.fits_now.is_none()) {
            return writeln!(
                f,
                "Not checked: other pods and affinity to them, volume topology, resource claims."
            );
        }
        let must_wait = |own: &Placement| {
            !own.fits.is_empty() && own.fits_now.as_ref().is_some_and(Vec::is_empty)
        };
        writeln!(
            f,
            "Tasks that must wait: {}.",
            self.tasks.iter().filter(|(_, own)| must_wait(own)).count()
        )?;
        writeln!(f, "Not checked: preemption, volume topology, resource claims.")
    }
}

fn write_rows<'a>(f: &mut fmt::Formatter<'_>, placement: &'a Placement) -> fmt::Result {
    let by_reason = |nodes: &'a BTreeMap<String, Vec<String>>, start: &str| {
        let mut by_reason: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for (node, reasons) in nodes {
            reasons.iter().for_each(|reason| by_reason.entry(reason).or_default().push(node));
        }
        let mut rows: Vec<_> = by_reason
            .into_iter()
            .map(|(reason, nodes)| (format!("{start}{reason}"), nodes))
            .collect();
        rows.sort_by_key(|(_, nodes)| std::cmp::Reverse(nodes.len()));
        rows
    };
    // On a large cluster, each node can have another amount free.
    const WAITING_ROWS: usize = 8;
    let mut rows = by_reason(&placement.waiting, "fits, but must wait: ");
    let others: BTreeSet<&str> =
        rows.drain(WAITING_ROWS.min(rows.len())..).flat_map(|(_, nodes)| nodes).collect();
    rows.extend(
        (!others.is_empty())
            .then(|| ("fits, but must wait for other reasons".to_owned(), Vec::from_iter(others))),
    );
    rows.extend(by_reason(&placement.rejected, ""));
    let fits = placement.fits_now.as_ref().unwrap_or(&placement.fits);
    if !fits.is_empty() {
        rows.insert(0, ("fits".to_owned(), fits.iter().map(String::as_str).collect()));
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
    placement.remarks.iter().try_for_each(|remark| writeln!(f, "  {}", printable(remark)))?;
    placement.unchecked.iter().try_for_each(|part| match part.as_str() {
        "namespaceSelector" => {
            writeln!(f, "  not checked: pod affinity that selects namespaces by their labels")
        }
        _ => writeln!(f, "  not checked: a value in {part} is not known before the run"),
    })
}
