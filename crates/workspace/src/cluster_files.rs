//! A cluster's nodes and pods, from what kubectl printed.

use std::io::{BufReader, Read};
use std::path::Path;

use kfpod_cluster::Occupants;
use kfpod_driver::k8s_openapi::api::core::v1::{LimitRange, Node};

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

pub(crate) fn read_limit_ranges(path: &Path) -> Result<Vec<LimitRange>, Error> {
    input::parse_large(path, input::open(path)?, MAX_LIST_BYTES, kfpod_policy::read_limit_ranges)
        .map_err(Error::into_unusable)
}

/// Reads a list or a stream of pods, in JSON or YAML.
pub fn read_occupants(path: &Path) -> Result<Occupants, Error> {
    let (mut rest, mut start) = (input::open(path)?, Vec::new());
    rest.by_ref()
        .take(STREAMED_BYTES)
        .read_to_end(&mut start)
        .map_err(|error| input::unusable_file(path, error))?;
    let is_streamed =
        start.len() as u64 == STREAMED_BYTES && start.trim_ascii_start().starts_with(b"{");
    let whole = std::io::Cursor::new(start).chain(rest);
    if is_streamed {
        Occupants::read_json(BufReader::new(whole))
            .map_err(|fault| input::unusable_file(path, fault))
    } else {
        input::parse_large(path, whole, MAX_LIST_BYTES, Occupants::read)
    }
}
