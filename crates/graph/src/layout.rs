//! Sizes each box from the inside out, and then places it from the outside in.

use crate::error::{Error, MAX_SEGMENTS};
use crate::graph::Graph;
use crate::label::{Label, Mark, cut};
use crate::layers::{Layers, Leg, Rect, arrange};

/// Between a node's border and what it holds.
pub(crate) const PADDING: f64 = 14.0;
/// The height of the name and the detail.
pub(crate) const HEADING: f64 = 50.0;
pub(crate) const MARK_HEIGHT: f64 = 18.0;
pub(crate) const MARK_GAP: f64 = 6.0;
const MARGIN: f64 = 20.0;
const NARROWEST: f64 = 120.0;
/// The sizes in picture.css.
const NAME_FONT: f64 = 13.0;
const DETAIL_FONT: f64 = 11.0;
/// The width of a character, as a share of its font's size.
const ASCII_WIDTH: f64 = 0.61;

pub(crate) struct Layout {
    pub(crate) width: f64,
    pub(crate) height: f64,
    /// One for each node of the graph.
    pub(crate) nodes: Vec<(Rect, Label)>,
    pub(crate) arrows: Vec<Arrow>,
}

pub(crate) struct Arrow {
    pub(crate) from: usize,
    pub(crate) to: usize,
    pub(crate) legs: Vec<Leg>,
}

impl Layout {
    pub(crate) fn of(graph: &Graph) -> Result<Self, Error> {
        graph.check_size()?;
        let labels = graph.nodes.iter().map(|node| Label::of(graph, node).shortened());
        let mut nodes: Vec<_> = labels.map(|label| (heading(&label), label)).collect();
        let mut segments = MAX_SEGMENTS;
        let mut inside = |children: &[usize], nodes: &[(Rect, Label)]| {
            let size = |child: &usize| (nodes[*child].0.width, nodes[*child].0.height);
            let (sizes, edges) =
                (Vec::from_iter(children.iter().map(size)), graph.arrows(children));
            arrange(&sizes, &edges, &mut segments).map(|layers| (layers, edges))
        };

        let mut boxes = Vec::new();
        for (index, node) in graph.nodes.iter().enumerate().rev() {
            if !node.children.is_empty() {
                let (layers, edges) = inside(&node.children, &nodes)?;
                let (rect, label) = &mut nodes[index];
                rect.width = rect.width.max(layers.width + 2.0 * PADDING);
                rect.height += layers.height + PADDING;
                // A wide box has room for more of its condition.
                let (detail, room) = (Label::of(graph, node).detail, rect.width - 2.0 * PADDING);
                let longer = cut(&detail, ((room - 8.0) / (ASCII_WIDTH * DETAIL_FONT)) as usize);
                let is_longer = longer.chars().count() > label.detail.chars().count();
                if is_longer && text_width(&longer, DETAIL_FONT) <= room {
                    label.detail = longer;
                }
                boxes.push((index, layers, edges));
            }
        }
        let (top, edges) = inside(&graph.roots, &nodes)?;

        let (width, height) = (top.width + 2.0 * MARGIN, top.height + 2.0 * MARGIN);
        let mut layout = Self { width, height, nodes, arrows: Vec::new() };
        layout.place(&graph.roots, top, &edges, (MARGIN, MARGIN));
        for (index, layers, edges) in boxes.into_iter().rev() {
            let Rect { x, y, width, height } = layout.nodes[index].0;
            let corner = (x + (width - layers.width) / 2.0, y + height - PADDING - layers.height);
            layout.place(&graph.nodes[index].children, layers, &edges, corner);
        }
        Ok(layout)
    }

    fn place(
        &mut self,
        nodes: &[usize],
        layers: Layers,
        edges: &[(usize, usize)],
        (x, y): (f64, f64),
    ) {
        for (node, rect) in nodes.iter().zip(layers.nodes) {
            self.nodes[*node].0 = Rect { x: rect.x + x, y: rect.y + y, ..rect };
        }
        let moved = |leg: Leg| Leg { x: leg.x + x, top: leg.top + y, bottom: leg.bottom + y };
        self.arrows.extend(edges.iter().zip(layers.arrows).map(|((from, to), legs)| Arrow {
            from: nodes[*from],
            to: nodes[*to],
            legs: legs.into_iter().map(moved).collect(),
        }));
    }
}

pub(crate) fn mark_width(mark: &Mark) -> f64 {
    text_width(&mark.text, DETAIL_FONT) + 12.0
}

/// The size of a node with nothing in it.
fn heading(label: &Label) -> Rect {
    let marks = label.marks.iter().map(|mark| mark_width(mark) + MARK_GAP).sum::<f64>() - MARK_GAP;
    let text = text_width(&label.name, NAME_FONT).max(text_width(&label.detail, DETAIL_FONT));
    let height = HEADING + if label.marks.is_empty() { 0.0 } else { MARK_HEIGHT + MARK_GAP };
    Rect { width: NARROWEST.max(text.max(marks) + 2.0 * PADDING), height, ..Rect::default() }
}

/// The fonts are monospaced, so no font need be read. A character outside ASCII may be square.
fn text_width(text: &str, font_size: f64) -> f64 {
    let ems: f64 =
        text.chars().map(|character| if character.is_ascii() { ASCII_WIDTH } else { 1.0 }).sum();
    (ems * font_size / 2.0).ceil() * 2.0
}
