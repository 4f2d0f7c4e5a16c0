//! Generates the service's messages, its client and its server.

use std::{env, error::Error, fs, path::PathBuf};

use prost::Message;
use tonic_build::manual::{Builder, Method, Service};

fn main() -> Result<(), Box<dyn Error>> {
    let path = env::var("DEP_KFPOD_PROTOS_SERVICE")?;
    println!("cargo::rerun-if-changed={path}");
    let descriptors = fs::read(path)?;
    fs::write(PathBuf::from(env::var("OUT_DIR")?).join("descriptors.binpb"), &descriptors)?;
    tonic_prost_build::configure()
        .build_server(false)
        .btree_map(".")
        .extern_path(".kfp_kubernetes", "::kfpod_types::kfp_kubernetes")
        .extern_path(".ml_pipelines", "::kfpod_types::ml_pipelines")
        .extern_path(".kfpod.v1.PodExtras", "::kfpod_types::kfpod::v1::PodExtras")
        .compile_fds(tonic_prost_build::FileDescriptorSet::decode(&*descriptors)?)?;

    // The server takes each request as bytes. prost would drop a newer client's fields unseen, and
    // would decode a large pipeline on the threads that answer health checks.
    let method = |name: &str| {
        let method = Method::builder()
            .name(name.to_lowercase())
            .route_name(name)
            .codec_path("crate::codec::Undecoded");
        method.input_type("prost::bytes::Bytes").output_type("Vec<u8>").build()
    };
    let service = Service::builder().name("PodService").package("kfpod.v1");
    let service = ["Apply", "Render", "Check", "Set", "Fix", "Diff", "Needs"]
        .into_iter()
        .map(method)
        .fold(service, |service, method| service.method(method));
    Builder::new().build_client(false).compile(&[service.build()]);
    Ok(())
}
