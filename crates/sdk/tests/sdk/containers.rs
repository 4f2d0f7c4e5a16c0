//! What survives around a pipeline: wrappers and archives.

use std::io::{Cursor, Read, Write};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use kfpod_document::codec;
use kfpod_sdk::{Editor, OnConflict};
use kfpod_types::ml_pipelines::PipelineSpec;
use kfpod_types::prost::Message;
use serde_json::{Value, json};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::support::*;

fn spec() -> Value {
    documents(SINGLE.as_bytes()).remove(0)
}

fn platform() -> Value {
    documents(&changed(SINGLE)).remove(1)
}

#[test]
fn bare_json_gains_a_second_document() {
    let text = String::from_utf8(changed(spec().to_string())).unwrap();
    let parts: Vec<Value> =
        text.split("---\n").map(|part| serde_json::from_str(part).unwrap()).collect();
    assert_eq!(parts, [spec(), platform()]);
}

#[test]
fn a_wrapper_gets_the_platform_spec_where_kfp_looks_for_it() {
    let both = json!({"pipeline_spec": spec(), "platform_spec": platform()});
    for (before, after) in [
        (json!({"pipeline_spec": spec()}), both.clone()),
        (
            json!({"pipelineSpec": spec(), "runtimeConfig": {}}),
            json!({"pipelineSpec": both, "runtimeConfig": {}}),
        ),
        (
            json!({"kind": "PipelineVersion", "spec": {"pipelineSpec": spec()}}),
            json!({"kind": "PipelineVersion", "spec": {"pipelineSpec": spec(), "platformSpec": platform()}}),
        ),
    ] {
        assert_eq!(serde_json::from_slice::<Value>(&changed(before.to_string())).unwrap(), after);
    }
}

#[test]
fn a_binary_pipeline_is_refused() {
    let binary =
        codec::decode::<PipelineSpec>(SINGLE.as_bytes(), None).unwrap().message.encode_to_vec();
    let error = Editor::from_bytes(binary)
        .unwrap()
        .attach(&[], &always().build().unwrap(), OnConflict::KeepOwn)
        .unwrap_err();
    assert!(error.to_string().contains("binary pipeline"), "{error}");
}

fn members(pipeline: &[u8]) -> [(&str, &[u8]); 3] {
    [("before.txt", b"one"), ("pipeline.yaml", pipeline), ("values.yaml", b"a: 1")]
}

fn read(mut reader: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).unwrap();
    bytes
}

#[test]
fn a_zip_keeps_its_other_members_and_its_comment() {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    writer.set_raw_comment(b"release 7".as_slice().into()).unwrap();
    for (name, content) in members(SINGLE.as_bytes()) {
        writer.start_file(name, SimpleFileOptions::default()).unwrap();
        writer.write_all(content).unwrap();
    }
    let mut archive =
        ZipArchive::new(Cursor::new(changed(writer.finish().unwrap().into_inner()))).unwrap();
    assert_eq!(archive.comment(), b"release 7");
    for (name, content) in members(&changed(SINGLE)) {
        assert_eq!(read(archive.by_name(name).unwrap()), content);
    }
}

#[test]
fn a_tar_gz_keeps_all_but_the_pipeline_byte_for_byte() {
    let tar = |pipeline: &[u8]| {
        let mut builder = tar::Builder::new(Vec::new());
        for (name, content) in members(pipeline) {
            let mut header = tar::Header::new_gnu();
            header.set_size(content.len() as u64);
            header.set_mode(0o640);
            builder.append_data(&mut header, name, content).unwrap();
        }
        builder.into_inner().unwrap()
    };
    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    gzip.write_all(&tar(SINGLE.as_bytes())).unwrap();
    assert_eq!(read(GzDecoder::new(&changed(gzip.finish().unwrap())[..])), tar(&changed(SINGLE)));
}
