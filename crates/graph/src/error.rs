//! Why there is no picture.

/// The most tasks and boxes in a picture.
pub(crate) const MAX_NODES: usize = 2_000;
/// The most arrows in a picture, where one counts once for each row that it reaches.
pub(crate) const MAX_SEGMENTS: usize = 20_000;

/// Why a run cannot be drawn.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// A pattern chooses no task. The text says which.
    #[error("{0}")]
    Tasks(String),
    /// The picture would have this many tasks and boxes.
    #[error("a picture holds at most {MAX_NODES} tasks and boxes, and this one would have {0}")]
    TooManyNodes(usize),
    /// The picture would have too many arrows, or too long ones.
    #[error(
        "a picture holds at most {MAX_SEGMENTS} arrows, each counted once for every row that it reaches"
    )]
    TooManyEdges,
}
