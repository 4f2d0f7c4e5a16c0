//! A file's [`Text`], in which a [`Fault`] has its span, and its YAML or JSON as a tree
//! of [`Node`]s. [`codec`] reads and writes KFP's messages in four encodings.
//!
//! ```
//! use kfpod_document::{Text, codec};
//! use kfpod_types::KubernetesExecutorConfig;
//!
//! let file = b"imagePullPolicy: Always\r\nactiveDeadlineSeconds: soon\r\n";
//! let faults = codec::decode::<KubernetesExecutorConfig>(file, None).unwrap_err();
//! let span = faults.0[0].span.clone().unwrap();
//! assert_eq!(Text::decode(file)?.position(span.start), (2, 24));
//! # Ok::<(), kfpod_document::Fault>(())
//! ```

pub mod codec;
mod credential;
mod draft;
mod emit;
mod escape;
mod fault;
mod format;
mod json;
mod limits;
mod node;
mod parse;
mod print;
mod prune;
mod rewrite;
mod scalar;
mod splice;
mod text;
mod write;

pub use credential::{credential_kind, mask_credentials};
pub use draft::Draft;
pub use emit::to_yaml;
pub use escape::{in_quotes, needs_escape, printable};
pub use fault::{Fault, Faults};
pub use node::{Node, objects};
pub use parse::NO_BREAK_SPACE;
pub use rewrite::Rewritten;
pub use text::Text;
pub use write::{serialize_masked, to_json_text, write_json};
