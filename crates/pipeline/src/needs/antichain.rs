//! The heaviest set of tasks of which none comes after another.

use petgraph::Direction::{Incoming, Outgoing};
use petgraph::algo::dinics;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;

/// The indices of a maximum-weight antichain. `order` has pairs of an earlier and a later node, and no cycle.
///
/// By Dilworth's theorem it is a minimum cut. Each node has an exit and an entry in the network, and
/// flow from one's exit to a later one's entry is weight that the two can share.
pub(super) fn heaviest(weights: &[u128], order: &[(usize, usize)]) -> Vec<usize> {
    let weighted = || (0..weights.len()).filter(|&node| weights[node] > 0);
    if order.is_empty() || weighted().nth(1).is_none() {
        return weighted().collect();
    }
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
    weighted()
        .filter(|&node| is_reached[exit(node).index()] && !is_reached[entry(node).index()])
        .collect()
}
