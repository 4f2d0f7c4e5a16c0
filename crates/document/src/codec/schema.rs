//! The descriptors, for reflection.

use std::sync::LazyLock;

use prost::Message;
use prost_reflect::{DescriptorPool, MessageDescriptor};
use prost_types::{DescriptorProto, FileDescriptorSet};

use crate::Fault;
use kfpod_types::FILE_DESCRIPTOR_SET;

// The set comes from protoc, so it is valid. Were it not, every message would be "not found".
static POOL: LazyLock<DescriptorPool> =
    LazyLock::new(|| DescriptorPool::decode(FILE_DESCRIPTOR_SET).unwrap_or_default());

static POOL_WITHOUT_MAPS: LazyLock<DescriptorPool> = LazyLock::new(|| {
    fn clear_options(message: &mut DescriptorProto) {
        message.options = None;
        message.nested_type.iter_mut().for_each(clear_options);
    }
    let mut set = FileDescriptorSet::decode(FILE_DESCRIPTOR_SET).unwrap_or_default();
    set.file.iter_mut().flat_map(|file| &mut file.message_type).for_each(clear_options);
    DescriptorPool::from_file_descriptor_set(set).unwrap_or_default()
});

const PACKAGES: [&str; 3] = ["kfp_kubernetes", "ml_pipelines", "kfpod.v1"];

pub(super) fn load() {
    LazyLock::force(&POOL);
}

/// Finds a message by its full name, or by its name within its package.
pub(super) fn message(name: &str) -> Result<MessageDescriptor, Fault> {
    let in_package = |package: &&str| POOL.get_message_by_name(&format!("{package}.{name}"));
    POOL.get_message_by_name(name).or_else(|| PACKAGES.iter().find_map(in_package)).ok_or_else(
        || {
            let messages =
                POOL.all_messages().filter(|message| PACKAGES.contains(&message.package_name()));
            let candidates =
                messages.map(|message| (message.name().to_owned(), message.full_name().to_owned()));
            let own_name = name.rsplit('.').next().unwrap_or(name);
            Fault::new(format!("no message is called {name:?}{}", suggestion(own_name, candidates)))
        },
    )
}

/// The same message with each map as the list of entries that it is on the wire.
///
/// prost-reflect keeps maps in hash order, and lists can be sorted.
pub(super) fn without_maps(message: &MessageDescriptor) -> Option<MessageDescriptor> {
    POOL_WITHOUT_MAPS.get_message_by_name(message.full_name())
}

/// `; did you mean …?` for the candidate that is most similar to `name`, or nothing. A candidate is
/// the text to compare and the text to show.
pub(super) fn suggestion(name: &str, candidates: impl Iterator<Item = (String, String)>) -> String {
    let name = name.to_lowercase();
    candidates
        .map(|(compared, shown)| (strsim::jaro(&name, &compared.to_lowercase()), shown))
        .filter(|(similarity, _)| *similarity > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map_or_else(String::new, |(_, shown)| format!("; did you mean {shown}?"))
}
