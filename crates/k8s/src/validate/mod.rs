//! Kubernetes' rules for names, labels and quantities, as of version 1.34.
//!
//! ```
//! use kfpod_k8s::validate;
//!
//! assert!(validate::object_name("db.creds").is_ok());
//! assert!(validate::dns_label("db.creds").is_err());
//! ```

mod metadata;
mod names;
mod quantity;
mod resources;
mod selector;
mod storage;

use std::fmt;

pub use metadata::{APPARMOR_PREFIX, annotation_key, label_key, label_value};
pub use metadata::{annotation_size, field_path, pod_annotation};
pub use names::data_key;
pub use names::{dns_label, image, object_name, variable_name};
pub use quantity::Quantity;
pub use resources::{is_extended_resource, resources};
pub use selector::label_matches;
pub use storage::{access_modes, data_source, storage_class, storage_size};
pub use storage::{size_limit, sub_path};

/// A broken rule. It displays as the value, what is wrong with it and what would be right.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation(String);

impl Violation {
    /// `complaint` follows the value in the message.
    pub fn new(value: &str, complaint: impl fmt::Display) -> Self {
        Self(format!("{} {complaint}", quote(value)))
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Violation {}

/// A test of one value.
pub type Rule = fn(&str) -> Result<(), Violation>;

/// The rule that every value obeys.
pub fn any(_: &str) -> Result<(), Violation> {
    Ok(())
}

/// One of a few words.
pub fn one_of(value: &str, allowed: &[&str]) -> Result<(), Violation> {
    require(allowed.contains(&value), value, format_args!("is not one of {}", Choices(allowed)))
}

/// A user's or a group's number.
pub fn id(id: i64) -> Result<(), Violation> {
    in_range(id, 0, i32::MAX.into())
}

/// A number between two others, both included.
pub fn in_range(value: i64, least: i64, most: i64) -> Result<(), Violation> {
    if (least..=most).contains(&value) {
        return Ok(());
    }
    Err(Violation(format!("{value} is not between {least} and {most}")))
}

/// Any other rule. `complaint` follows the value in the message.
pub fn require(holds: bool, value: &str, complaint: impl fmt::Display) -> Result<(), Violation> {
    if holds { Ok(()) } else { Err(Violation::new(value, complaint)) }
}

struct Choices<'a>(&'a [&'a str]);

impl fmt::Display for Choices<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.join(", "))
    }
}

/// A user's text for a message: quoted, escaped and cut short.
pub fn quote(text: &str) -> String {
    const SHOWN: usize = 100;
    match text.char_indices().nth(SHOWN) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}
