//! Arranges the children of one box in rows, and finds the way of each arrow between them.

use std::collections::{BTreeSet, HashMap};

use rust_sugiyama::configure::{Config, RankingType};

use crate::error::Error;

const COLUMN_GAP: f64 = 24.0;
const ROW_GAP: f64 = 40.0;
/// The room of an arrow that passes a row.
const LANE: f64 = 6.0;
/// Up to this many nodes and lanes get the library's slower and better methods.
const SMALL: usize = 150;
/// Parts that no arrow joins stand side by side up to at least this width.
const SHELF: f64 = 900.0;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Rect {
    pub(crate) x: f64,
    pub(crate) y: f64,
    pub(crate) width: f64,
    pub(crate) height: f64,
}

/// A vertical part of an arrow. A curve joins it to the next, through the gap between two rows.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Leg {
    pub(crate) x: f64,
    pub(crate) top: f64,
    pub(crate) bottom: f64,
}

pub(crate) struct Layers {
    pub(crate) width: f64,
    pub(crate) height: f64,
    /// One for each size.
    pub(crate) nodes: Vec<Rect>,
    /// One for each edge.
    pub(crate) arrows: Vec<Vec<Leg>>,
}

/// A node or a lane, as it stands in its row.
#[derive(Clone, Copy, Default)]
struct Cell {
    rect: Rect,
    row: usize,
    row_height: f64,
}

/// Nodes and lanes that arrows join.
struct Part {
    cells: Vec<usize>,
    width: f64,
    height: f64,
}

/// The edges are in ascending order, and each goes to a later node. `segments` is how many more the
/// picture may have.
pub(crate) fn arrange(
    sizes: &[(f64, f64)],
    edges: &[(usize, usize)],
    segments: &mut usize,
) -> Result<Layers, Error> {
    let cell = |(width, height), row| Cell {
        rect: Rect { width, height, ..Rect::default() },
        row,
        row_height: height,
    };
    let rows = rows(sizes.len(), edges);
    let needed = edges.iter().map(|(from, to)| rows[*to] - rows[*from]).sum();
    *segments = segments.checked_sub(needed).ok_or(Error::TooManyEdges)?;
    let mut cells: Vec<Cell> =
        sizes.iter().zip(&rows).map(|(size, row)| cell(*size, *row)).collect();

    // The library does not say where it leads a long edge, so each row that one passes gets a cell
    // for it. The arrows from one node share those.
    let (mut lanes, mut links, mut routes) = (HashMap::new(), BTreeSet::new(), Vec::new());
    for &(from, to) in edges {
        let mut route = vec![from];
        route.extend((rows[from] + 1..rows[to]).map(|row| {
            *lanes.entry((from, row)).or_insert_with(|| {
                cells.push(cell((LANE, 0.0), row));
                cells.len() - 1
            })
        }));
        route.push(to);
        links.extend(route.windows(2).map(|pair| (pair[0], pair[1])));
        routes.push(route);
    }

    let parts = parts(&mut cells, &links);
    let (width, height) = pack(&mut cells, &parts);
    let legs = |route: Vec<usize>| {
        let leg = |(step, index): (usize, &usize)| {
            let Cell { rect, row_height, .. } = cells[*index];
            let top = if step == 0 { rect.y + rect.height } else { rect.y };
            let bottom = if step + 1 == route.len() { rect.y } else { rect.y + row_height };
            Leg { x: rect.x + rect.width / 2.0, top, bottom }
        };
        route.iter().enumerate().map(leg).collect()
    };
    let arrows = routes.into_iter().map(legs).collect();
    let nodes = cells[..sizes.len()].iter().map(|cell| cell.rect).collect();
    Ok(Layers { width, height, nodes, arrows })
}

/// Each node's row: below all that it waits for, or else just above the first that waits for it.
fn rows(count: usize, edges: &[(usize, usize)]) -> Vec<usize> {
    let mut rows = vec![0; count];
    for &(from, to) in edges {
        rows[to] = rows[to].max(rows[from] + 1);
    }
    for of_node in edges.chunk_by(|a, b| a.0 == b.0).filter(|_| count <= SMALL) {
        let next = of_node.iter().map(|(_, to)| rows[*to]).min().unwrap_or(1);
        if rows[of_node[0].0] == 0 {
            rows[of_node[0].0] = next - 1;
        }
    }
    rows
}

/// Places each cell within its part. The parts come in the order of their first nodes.
fn parts(cells: &mut [Cell], links: &BTreeSet<(usize, usize)>) -> Vec<Part> {
    let linked: BTreeSet<usize> = links.iter().flat_map(|(from, to)| [*from, *to]).collect();
    let vertex = |index: &usize| (*index as u32, (cells[*index].rect.width, 1.0));
    let vertices: Vec<_> = linked.iter().map(vertex).collect();
    let links: Vec<_> = links.iter().rev().map(|(from, to)| (*from as u32, *to as u32)).collect();
    let nodes = cells.iter().filter(|cell| cell.rect.height > 0.0).count();
    let config = Config {
        vertex_spacing: COLUMN_GAP,
        // Either gives the rows that the cells have.
        ranking_type: if nodes <= SMALL {
            RankingType::MinimizeEdgeLength
        } else {
            RankingType::Up
        },
        transpose: vertices.len() <= SMALL,
        ..Config::default()
    };
    let found = rust_sugiyama::from_vertices_and_edges(&vertices, &links, &config);
    // The library names a vertex by its position in the list.
    let centres = found.into_iter().map(|(part, ..)| {
        part.into_iter().map(|(position, (x, _))| (vertices[position].0 as usize, x)).collect()
    });
    let alone =
        (0..cells.len()).filter(|index| !linked.contains(index)).map(|index| vec![(index, 0.0)]);
    let all: Vec<Vec<(usize, f64)>> = centres.chain(alone).collect();
    let mut parts: Vec<Part> = all.iter().map(|centres| part(cells, centres)).collect();
    parts.sort_by_key(|part| part.cells.iter().min().copied());
    parts
}

fn part(cells: &mut [Cell], centres: &[(usize, f64)]) -> Part {
    let (mut heights, mut left, mut right) = (Vec::<f64>::new(), f64::MAX, f64::MIN);
    for &(index, x) in centres {
        let Cell { rect, row, .. } = cells[index];
        heights.resize(heights.len().max(row + 1), 0.0);
        heights[row] = heights[row].max(rect.height);
        (left, right) = (left.min(x - rect.width / 2.0), right.max(x + rect.width / 2.0));
    }
    // In a wide part, arrows need more height to be told apart.
    let (gap, mut tops) =
        (((right - left) / 32.0).clamp(ROW_GAP, 3.0 * ROW_GAP).round(), vec![0.0]);
    for (row, height) in heights.iter().enumerate() {
        tops.push(tops[row] + height + gap);
    }
    for &(index, x) in centres {
        let Cell { rect, row, row_height } = &mut cells[index];
        (rect.x, rect.y, *row_height) = (x - rect.width / 2.0 - left, tops[*row], heights[*row]);
    }
    let cells = centres.iter().map(|(index, _)| *index).collect();
    Part { cells, width: right - left, height: tops[heights.len()] - gap }
}

/// Moves the parts side by side, in as many lines as keep the whole near the shape of a screen.
/// Returns its size.
fn pack(cells: &mut [Cell], parts: &[Part]) -> (f64, f64) {
    let area: f64 =
        parts.iter().map(|part| (part.width + COLUMN_GAP) * (part.height + COLUMN_GAP)).sum();
    let limit = parts.iter().map(|part| part.width).fold(SHELF.max((2.0 * area).sqrt()), f64::max);
    let (mut x, mut y, mut width, mut height) = (0.0, 0.0, 0.0_f64, 0.0_f64);
    for part in parts {
        if x + part.width > limit {
            (x, y) = (0.0, height + COLUMN_GAP);
        }
        for index in &part.cells {
            cells[*index].rect.x += x;
            cells[*index].rect.y += y;
        }
        (width, height) = (width.max(x + part.width), height.max(y + part.height));
        x += part.width + COLUMN_GAP;
    }
    (width, height)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn overlap(a: Rect, b: Rect) -> bool {
        a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn nothing_covers_a_node_and_each_arrow_joins_its_two(
            sizes in prop::collection::vec((40.0..600.0, 30.0..300.0), 1..24),
            pairs in prop::collection::vec((0..24_usize, 0..24_usize), 0..50),
            lone in prop::sample::select(vec![0, 0, 0, SMALL]),
        ) {
            let edges = pairs.into_iter().map(|(a, b)| (a.min(b), a.max(b)));
            let edges: BTreeSet<_> = edges.filter(|(a, b)| a < b && *b < sizes.len()).collect();
            let (edges, sizes) = (Vec::from_iter(edges), [sizes, vec![(50.0, 50.0); lone]].concat());
            let Layers { width, height, nodes, arrows } = arrange(&sizes, &edges, &mut 10_000).unwrap();
            for (index, node) in nodes.iter().enumerate() {
                prop_assert!(node.x > -0.01 && node.x + node.width < width + 0.01);
                prop_assert!(node.y > -0.01 && node.y + node.height < height + 0.01);
                prop_assert!(!nodes[..index].iter().any(|other| overlap(*node, *other)));
            }
            for ((from, to), legs) in edges.iter().zip(arrows) {
                prop_assert_eq!(legs[0].top, nodes[*from].y + nodes[*from].height);
                prop_assert_eq!(legs[legs.len() - 1].bottom, nodes[*to].y);
                prop_assert!(legs.windows(2).all(|pair| pair[0].bottom < pair[1].top));
                for Leg { x, top, bottom } in legs {
                    let line = Rect { x, y: top, width: 0.0, height: bottom - top };
                    prop_assert!(!nodes.iter().any(|node| overlap(line, *node)));
                }
            }
        }
    }
}
