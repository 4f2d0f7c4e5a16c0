//! The picture.

use maud::{Markup, PreEscaped, html};

use crate::error::Error;
use crate::graph::Graph;
use crate::label::{Label, shown};
use crate::layers::{Leg, Rect};
use crate::layout::{HEADING, Layout, MARK_GAP, MARK_HEIGHT, PADDING, mark_width};

/// The length of an arrow's head.
const HEAD: f64 = 7.0;

impl Graph<'_> {
    /// An SVG file, which follows its viewer's light or dark scheme.
    pub fn svg(&self) -> Result<String, Error> {
        Ok(picture(self, false)?.into_string() + "\n")
    }
}

/// The pipeline's name, for a title.
pub(crate) fn title(graph: &Graph) -> String {
    shown(Some(graph.run.pipeline().name()).filter(|name| !name.is_empty()).unwrap_or("pipeline"))
}

/// In a page, each node is a button.
pub(crate) fn picture(graph: &Graph, is_in_page: bool) -> Result<Markup, Error> {
    let layout = Layout::of(graph)?;
    let (width, height) = (layout.width.ceil(), layout.height.ceil());
    Ok(html! {
        svg xmlns="http://www.w3.org/2000/svg" class="kfpod" width=(width) height=(height)
            viewBox={ "0 0 " (width) " " (height) } role=(if is_in_page { "group" } else { "img" })
            aria-label={ "The tasks of " (title(graph)) } {
            style { (PreEscaped(include_str!("picture.css"))) }
            marker id="kfpod-head" viewBox="0 0 8 8" refY="4" markerUnits="userSpaceOnUse"
                markerWidth=(HEAD) markerHeight=(HEAD) orient="auto" {
                path d="M0 0L8 4L0 8z" {}
            }
            rect.canvas width="100%" height="100%" rx="10" {} "\n"
            @for (index, (rect, label)) in layout.nodes.iter().enumerate() {
                (node(graph, index, *rect, label, is_in_page)) "\n"
            }
            @for arrow in &layout.arrows {
                path.arrow d=(path(&arrow.legs)) marker-end="url(#kfpod-head)"
                    data-from=[is_in_page.then_some(arrow.from)] data-to=[is_in_page.then_some(arrow.to)] {} "\n"
            }
        }
    })
}

fn node(graph: &Graph, index: usize, rect: Rect, label: &Label, is_in_page: bool) -> Markup {
    let node = &graph.nodes[index];
    let shape = if node.children.is_empty() { "card" } else { "box" };
    let worst = label.marks.first().map(|mark| format!(" is-{}", mark.class));
    let marks = label.marks.iter().scan(PADDING, |x, mark| {
        Some((std::mem::replace(x, *x + mark_width(mark) + MARK_GAP), mark))
    });
    html! {
        g class={ "node " (shape) " " (node.kind()) (worst.unwrap_or_default()) }
            transform={ "translate(" (rect.x.round()) " " (rect.y.round()) ")" }
            data-node=[is_in_page.then_some(index)] tabindex=[is_in_page.then_some(0)]
            role=[is_in_page.then_some("button")] {
            title {
                (shown(&node.path)) ": " (Label::of(graph, node).detail)
                @for mark in &label.marks { ", " (mark.text) }
            }
            rect.frame width=(rect.width.round()) height=(rect.height.round()) rx="8" {}
            text.name x=(PADDING) y="22" { (label.name) }
            text.detail x=(PADDING) y="38" { (label.detail) }
            @for (x, mark) in marks {
                g class={ "mark " (mark.class) } transform={ "translate(" (x) " " (HEADING - 4.0) ")" } {
                    rect width=(mark_width(mark)) height=(MARK_HEIGHT) rx=(MARK_HEIGHT / 2.0) {}
                    text x=(mark_width(mark) / 2.0) y="13" { (mark.text) }
                }
            }
        }
    }
}

fn path(legs: &[Leg]) -> String {
    let mut path = String::new();
    for (index, pair) in legs.windows(2).enumerate() {
        let (from, to) = (pair[0], pair[1]);
        if index == 0 {
            path += &format!("M{:.0} {:.0}", from.x, from.top);
        }
        let end = if index + 2 == legs.len() { to.top - HEAD - 2.0 } else { to.top };
        let middle = from.bottom.midpoint(end);
        path += &format!(
            "V{:.0}C{:.0} {middle:.0} {x:.0} {middle:.0} {x:.0} {end:.0}",
            from.bottom,
            from.x,
            x = to.x
        );
    }
    // The head points where the last piece does.
    path + "v1"
}
