//! Compiles the two KFP protos, and kfpod's policy, into Rust types and a descriptor set.

use std::{env, error::Error, fs, path::PathBuf};

use prost::Message;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=proto");
    let out_dir = PathBuf::from(env::var("OUT_DIR")?);

    let mut config = prost_build::Config::new();
    config
        .protoc_executable(protoc_bin_vendored::protoc_bin_path()?)
        // Sorted maps make the encoding deterministic.
        .btree_map(["."])
        .enable_type_names();
    let includes = [PathBuf::from("proto"), protoc_bin_vendored::include_path()?];

    // For kfpod-grpc. cargo corrects a path in OUT_DIR when a checkout has moved, and no other.
    let service = out_dir.join("service.binpb");
    let descriptors = config.load_fds(&["proto/kfpod/v1/pod_service.proto"], &includes)?;
    fs::write(&service, descriptors.encode_to_vec())?;
    println!("cargo::metadata=service={}", service.display());

    let mut descriptors = config.load_fds(
        &[
            "proto/kubernetes_executor_config.proto",
            "proto/pipeline_spec.proto",
            "proto/kfpod/v1/policy.proto",
        ],
        &includes,
    )?;
    config.compile_fds(descriptors.clone())?;

    fs::write(out_dir.join("commented.binpb"), descriptors.encode_to_vec())?;
    // Comments are most of the set's size, and every process that reflects has to decode it.
    for file in &mut descriptors.file {
        file.source_code_info = None;
    }
    fs::write(out_dir.join("descriptors.binpb"), descriptors.encode_to_vec())?;
    Ok(())
}
