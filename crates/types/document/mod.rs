//! YAML and JSON as a tree that remembers where each value stands and how it was typed.
//!
//! A scalar keeps its text, so that `rack: 012` is `"012"` wherever a schema wants a string.
//!
//! ```
//! use kfpod_types::document::Text;
//!
//! let text = Text::decode(b"labels:\n  rack: 012\n")?;
//! let documents = text.documents()?;
//! let rack = documents[0].get("labels").and_then(|labels| labels.get("rack")).unwrap();
//! assert_eq!(rack.as_text(), Some("012"));
//! assert_eq!(text.position(rack.span().start), (2, 9));
//! # Ok::<(), kfpod_types::Fault>(())
//! ```

mod json;
mod node;
mod parse;
mod rewrite;
mod scalar;
mod splice;
mod text;
mod write;

pub use node::Node;
pub(crate) use parse::{check_count, check_depth};
pub use text::Text;
pub use write::to_yaml;
