//! A cluster's nodes and pods, from what kubectl printed.

use std::io::{BufReader, Cursor, Read};
use std::path::Path;

use kfpod_cluster::Occupants;
use kfpod_document::{Fault, Text};
use kfpod_driver::k8s_openapi::api::core::v1::Node;

use crate::input;
use crate::message::Error;

/// kubectl prints 25 to 50 KB of JSON for a node, and a cluster can have 5,000.
const MAX_LIST_BYTES: u64 = 500 << 20;
/// A longer list of pods in JSON is read as it arrives.
const STREAMED_BYTES: u64 = 16 << 20;

/// Reads a list or a stream of nodes, in JSON or YAML.
pub fn read_nodes(path: &Path) -> Result<Vec<Node>, Error> {
    input::parse_large(path, input::open(path)?, MAX_LIST_BYTES, kfpod_cluster::read_nodes)
}

/// Reads a list or a stream of pods, in JSON or YAML.
pub fn read_occupants(path: &Path) -> Result<Occupants, Error> {
    read_list(path, STREAMED_BYTES, MAX_LIST_BYTES, Occupants::read_json, Occupants::read)
}

/// JSON of `streamed_bytes` or more goes to `stream` as it arrives, and any other text whole to `parse`.
pub(crate) fn read_list<T>(
    path: &Path,
    streamed_bytes: u64,
    max_bytes: u64,
    stream: impl FnOnce(BufReader<Box<dyn Read>>) -> Result<T, Fault>,
    parse: impl FnOnce(&Text) -> Result<T, Fault>,
) -> Result<T, Error> {
    let mut rest = input::open(path)?;
    let start = input::read_start(&mut rest, streamed_bytes)
        .map_err(|error| input::unusable_file(path, error))?;
    let is_streamed =
        start.len() as u64 == streamed_bytes && start.trim_ascii_start().starts_with(b"{");
    let whole = Box::new(Cursor::new(start).chain(rest));
    if is_streamed {
        stream(BufReader::new(whole)).map_err(|fault| input::unusable_file(path, fault))
    } else {
        input::parse_large(path, whole, max_bytes, parse)
    }
}
