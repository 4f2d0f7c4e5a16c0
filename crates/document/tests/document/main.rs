//! Tests of the document tree and the codecs, through the crate's public interface.
#![cfg(test)]

mod codec;
mod document;
mod properties;
mod rewrite;
mod yaml;
