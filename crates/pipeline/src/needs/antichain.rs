//! The heaviest set of tasks of which none comes after another.

use std::collections::BTreeMap;

use petgraph::Direction::{Incoming, Outgoing};
use petgraph::algo::dinics;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::unionfind::UnionFind;
use petgraph::visit::EdgeRef;

/// How often a graph is split. Each level takes linear time.
const MAX_DEPTH: usize = 8;

/// The indices of a maximum-weight antichain. `order` has distinct pairs of a lower and a higher index.
pub(super) fn heaviest(weights: &[u128], order: &[(usize, usize)]) -> Vec<usize> {
    by_parts(weights, order, MAX_DEPTH)
}

/// A flow is slow on a long graph, and most pipelines are made of parts side by side or in a row.
fn by_parts(weights: &[u128], order: &[(usize, usize)], depth: usize) -> Vec<usize> {
    let weighted = || (0..weights.len()).filter(|&node| weights[node] > 0);
    if order.is_empty() || weighted().nth(1).is_none() {
        return weighted().collect();
    }
    let mut joined = UnionFind::new(weights.len());
    order.iter().for_each(|&(earlier, later)| _ = joined.union(earlier, later));
    let is_split = |labels: &[usize]| labels.iter().any(|label| *label != labels[0]);
    let components = joined.into_labeling();
    let are_beside = is_split(&components);
    let labels = if are_beside { components } else { stages(weights.len(), order) };
    if depth == 0 || !is_split(&labels) {
        return by_flow(weights, order);
    }
    let mut parts: BTreeMap<usize, (Vec<usize>, Vec<_>)> = BTreeMap::new();
    let mut positions = Vec::new();
    for (node, label) in labels.iter().enumerate() {
        let (nodes, _) = parts.entry(*label).or_default();
        positions.push(nodes.len());
        nodes.push(node);
    }
    for &(earlier, later) in order.iter().filter(|pair| labels[pair.0] == labels[pair.1]) {
        parts.entry(labels[later]).or_default().1.push((positions[earlier], positions[later]));
    }
    let sets = parts.into_values().map(|(nodes, order)| {
        let own: Vec<u128> = nodes.iter().map(|&node| weights[node]).collect();
        by_parts(&own, &order, depth - 1).into_iter().map(|index| nodes[index]).collect::<Vec<_>>()
    });
    if are_beside {
        return sets.flatten().collect();
    }
    let weight = |set: &Vec<usize>| set.iter().map(|&node| weights[node]).sum::<u128>();
    sets.rev().max_by_key(weight).unwrap_or_default()
}

/// Numbers the nodes so that each comes after all those with a lower number.
///
/// A stage ends where every last node so far has an edge to every first node of the rest.
fn stages(count: usize, order: &[(usize, usize)]) -> Vec<usize> {
    let (mut before, mut after) = (vec![Vec::new(); count], vec![Vec::new(); count]);
    for &(earlier, later) in order {
        before[later].push(earlier);
        after[earlier].push(later);
    }
    let among = |nodes: &[usize], set: &[bool]| nodes.iter().filter(|&&node| set[node]).count();
    let mut waits: Vec<usize> = before.iter().map(Vec::len).collect();
    let mut is_first: Vec<bool> = before.iter().map(Vec::is_empty).collect();
    let mut is_last = vec![false; count];
    let mut firsts = is_first.iter().filter(|is| **is).count();
    let (mut lasts, mut edges, mut stage, mut stages) = (0, 0, 0, Vec::new());
    for node in 0..count {
        stages.push(stage);
        (is_first[node], firsts) = (false, firsts - 1);
        for &earlier in &before[node] {
            if std::mem::take(&mut is_last[earlier]) {
                lasts -= 1;
                edges -= 1 + among(&after[earlier], &is_first);
            }
        }
        for &later in &after[node] {
            waits[later] -= 1;
            if waits[later] == 0 {
                (is_first[later], firsts) = (true, firsts + 1);
                edges += among(&before[later], &is_last);
            }
        }
        (is_last[node], lasts) = (true, lasts + 1);
        edges += among(&after[node], &is_first);
        stage += usize::from(edges == lasts * firsts);
    }
    stages
}

/// By Dilworth's theorem the antichain is a minimum cut. Each node has an exit and an entry in the
/// network, and flow from one's exit to a later one's entry is weight that the two can share.
fn by_flow(weights: &[u128], order: &[(usize, usize)]) -> Vec<usize> {
    let (exit, entry) = (|node| NodeIndex::new(2 * node), |node| NodeIndex::new(2 * node + 1));
    let (source, sink) = (exit(weights.len()), entry(weights.len()));
    let own = weights.iter().enumerate().flat_map(|(node, &weight)| {
        [
            (source, exit(node), weight),
            (entry(node), sink, weight),
            (entry(node), exit(node), u128::MAX),
        ]
    });
    let between = order.iter().map(|&(earlier, later)| (exit(earlier), entry(later), u128::MAX));
    let network = DiGraph::<(), u128>::from_edges(own.chain(between));
    let (_, flows) = dinics(&network, source, sink);

    let (mut is_reached, mut pending) = (vec![false; network.node_count()], vec![source]);
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut is_reached[node.index()], true) {
            let forward = network
                .edges_directed(node, Outgoing)
                .filter(|edge| flows[edge.id().index()] < *edge.weight());
            let back =
                network.edges_directed(node, Incoming).filter(|edge| flows[edge.id().index()] > 0);
            pending.extend(forward.map(|edge| edge.target()).chain(back.map(|edge| edge.source())));
        }
    }
    (0..weights.len())
        .filter(|&node| {
            weights[node] > 0 && is_reached[exit(node).index()] && !is_reached[entry(node).index()]
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splitting_keeps_the_weight_of_every_graph_of_five_nodes() {
        let pairs: Vec<_> = (0..5).flat_map(|b| (0..b).map(move |a| (a, b))).collect();
        for (weights, mask) in [[3, 1, 4, 2, 5], [2, 7, 0, 6, 1]]
            .into_iter()
            .flat_map(|weights| (0..1 << pairs.len()).map(move |mask| (weights, mask)))
        {
            let chosen = pairs.iter().enumerate().filter(|(bit, _)| mask >> bit & 1 == 1);
            let order: Vec<_> = chosen.map(|(_, pair)| *pair).collect();
            let sum = |set: Vec<usize>| set.into_iter().map(|node| weights[node]).sum::<u128>();
            assert_eq!(
                sum(heaviest(&weights, &order)),
                sum(by_flow(&weights, &order)),
                "{order:?}"
            );
        }
        assert_eq!(stages(4, &[(0, 1), (0, 2), (0, 3), (1, 3), (2, 3)]), [0, 1, 1, 2]);
    }
}
