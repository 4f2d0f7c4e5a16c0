//! A flowchart, which GitHub and GitLab draw in a comment.

use crate::error::Error;
use crate::graph::Graph;
use crate::label::Label;

/// The marks that change a border. The label says the same in words.
const STYLES: [(&str, &str); 3] = [
    ("error", "stroke:#e5484d,stroke-width:3px"),
    ("warning", "stroke:#bf8700,stroke-width:3px"),
    ("skipped", "stroke-dasharray:4 4"),
];

impl Graph<'_> {
    /// A Mermaid flowchart, without the fence of a Markdown block.
    pub fn mermaid(&self) -> Result<String, Error> {
        self.check_size()?;
        let mut chart = "flowchart TD\n".to_owned();
        self.write_siblings(&mut chart, &self.roots, "  ");
        Ok(chart)
    }

    fn write_siblings(&self, chart: &mut String, siblings: &[usize], indent: &str) {
        for index in siblings {
            let node = &self.nodes[*index];
            let Label { name, detail, marks } = Label::of(self, node).shortened();
            let lines = [&name, &detail].into_iter().chain(marks.iter().map(|mark| &mark.text));
            let lines: Vec<String> = lines.map(|line| escaped(line)).collect();
            if node.children.is_empty() {
                *chart += &format!("{indent}n{index}(\"{}\")\n", lines.join("<br>"));
            } else {
                // Mermaid keeps room for one line of a box's title.
                *chart += &format!("{indent}subgraph n{index}[\"{}\"]\n", lines.join(" · "));
                *chart += &format!("{indent}  direction TB\n");
                self.write_siblings(chart, &node.children, &format!("{indent}  "));
                *chart += &format!("{indent}end\n");
            }
            let class = marks.first().map(|mark| mark.class);
            if let Some((_, style)) = STYLES.iter().find(|(own, _)| Some(*own) == class) {
                *chart += &format!("{indent}style n{index} {style}\n");
            }
        }
        for (from, to) in self.arrows(siblings) {
            *chart += &format!("{indent}n{} --> n{}\n", siblings[from], siblings[to]);
        }
    }
}

/// Mermaid reads a label as Markdown and HTML, so most punctuation is written as its code.
fn escaped(text: &str) -> String {
    let escape = |character: char| {
        if character.is_ascii_punctuation() && !"-.,/='".contains(character) {
            format!("#{};", u32::from(character))
        } else {
            character.to_string()
        }
    };
    // It takes any line with `direction TB` for that statement, even in quotes.
    text.chars().map(escape).collect::<String>().replace("direction ", "direction#32;")
}
