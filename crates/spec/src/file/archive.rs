//! The archives that KFP takes a pipeline in.

use std::borrow::Cow;
use std::io::{self, Cursor, Read, Write};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use kfpod_document::Fault;
use zip::{ZipArchive, ZipWriter};

const MAX_UNPACKED_BYTES: u64 = 64 << 20;

/// The pipeline in a zip, tar.gz or gzip file. Any other bytes come back as they are.
pub(crate) fn unpack(bytes: &[u8]) -> Result<Cow<'_, [u8]>, Fault> {
    let unpacked = match bytes {
        [b'P', b'K', 3 | 5, ..] => from_zip(bytes),
        [0x1f, 0x8b, ..] => read_within_limit(GzDecoder::new(bytes))
            .and_then(|inner| if is_tar(&inner) { from_tar(&inner) } else { Ok(inner) }),
        _ => return Ok(Cow::Borrowed(bytes)),
    };
    unpacked
        .map(Cow::Owned)
        .map_err(|error| Fault::new(format!("the archive cannot be read: {error}")))
}

/// The names of an archive's members, and the index of the one that [`unpack`] gives.
pub(crate) fn members(bytes: &[u8]) -> Option<(Vec<String>, usize)> {
    let names = match bytes {
        [b'P', b'K', 3 | 5, ..] => zip_names(&mut ZipArchive::new(Cursor::new(bytes)).ok()?),
        [0x1f, 0x8b, ..] => {
            tar_names(&read_within_limit(GzDecoder::new(bytes)).ok().filter(|inner| is_tar(inner))?)
        }
        _ => return None,
    };
    let names = names.ok()?;
    pipeline_member(&names).ok().map(|index| (names, index))
}

/// Whether `test` holds for the start of a gzip file's content or of a zip file's member, as far as
/// those can be read. It is for an archive that [`unpack`] refuses.
pub(crate) fn any_start(mut bytes: &[u8], test: fn(&[u8]) -> bool) -> bool {
    const MEMBERS: usize = 64;
    let start_passes = |reader: &mut dyn Read| {
        let mut start = Vec::new();
        // What came before a failure is still there.
        _ = reader.take(1 << 20).read_to_end(&mut start);
        test(&start)
    };
    if !bytes.starts_with(b"PK") {
        return start_passes(&mut GzDecoder::new(bytes));
    }
    // A zip file that is cut short has lost its directory.
    let next = || Some(start_passes(&mut zip::read::read_zipfile_from_stream(&mut bytes).ok()??));
    std::iter::from_fn(next).take(MEMBERS).any(|passes| passes)
}

/// `original` with `pipeline` in the place of what [`unpack`] gives for it.
pub(crate) fn repack(original: &[u8], pipeline: Vec<u8>) -> Result<Vec<u8>, Fault> {
    let repacked = match original {
        [b'P', b'K', 3 | 5, ..] => into_zip(original, &pipeline),
        [0x1f, 0x8b, ..] => read_within_limit(GzDecoder::new(original)).and_then(|inner| {
            let mut gzip = GzEncoder::new(Vec::new(), Compression::default());
            gzip.write_all(&if is_tar(&inner) { into_tar(&inner, &pipeline)? } else { pipeline })?;
            gzip.finish()
        }),
        _ => Ok(pipeline),
    };
    repacked.map_err(|error| Fault::new(format!("the archive cannot be written: {error}")))
}

fn into_zip(original: &[u8], pipeline: &[u8]) -> io::Result<Vec<u8>> {
    let mut archive = ZipArchive::new(Cursor::new(original))?;
    let names = zip_names(&mut archive)?;
    let member = pipeline_member(&names)?;
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    writer.set_raw_comment(archive.comment().into())?;
    for (index, name) in names.iter().enumerate() {
        let file = archive.by_index_raw(index)?;
        if index == member {
            writer.start_file(name, file.options())?;
            writer.write_all(pipeline)?;
        } else {
            writer.raw_copy_file(file)?;
        }
    }
    Ok(writer.finish()?.into_inner())
}

/// Replaces one member's size and blocks, so that every other byte of the archive stays.
fn into_tar(original: &[u8], pipeline: &[u8]) -> io::Result<Vec<u8>> {
    const BLOCK: usize = 512;
    let index = pipeline_member(&tar_names(original)?)?;
    let mut archive = tar::Archive::new(original);
    let member = archive.entries()?.nth(index).ok_or(io::ErrorKind::UnexpectedEof)??;
    let (start, end) =
        (member.raw_header_position(), member.raw_file_position().saturating_add(member.size()));
    let (before, after) =
        (original.get(..start as usize), original.get((end as usize).next_multiple_of(BLOCK)..));
    let (before, after) = before.zip(after).ok_or(io::ErrorKind::UnexpectedEof)?;
    let mut header = member.header().clone();
    header.set_size(pipeline.len() as u64);
    header.set_cksum();
    let padding = vec![0; pipeline.len().next_multiple_of(BLOCK) - pipeline.len()];
    Ok([before, header.as_bytes(), pipeline, &padding, after].concat())
}

fn is_tar(bytes: &[u8]) -> bool {
    bytes.get(257..262) == Some(b"ustar")
}

fn read_within_limit(reader: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if reader.take(MAX_UNPACKED_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_UNPACKED_BYTES {
        return Err(io::Error::other(format!(
            "it unpacks past the limit of {} MiB",
            MAX_UNPACKED_BYTES >> 20
        )));
    }
    Ok(bytes)
}

fn from_zip(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut archive = ZipArchive::new(Cursor::new(bytes))?;
    let index = pipeline_member(&zip_names(&mut archive)?)?;
    read_within_limit(archive.by_index(index)?)
}

fn zip_names(archive: &mut ZipArchive<Cursor<&[u8]>>) -> io::Result<Vec<String>> {
    (0..archive.len())
        .map(|index| {
            Ok(String::from_utf8_lossy(archive.by_index_raw(index)?.name_raw()).into_owned())
        })
        .collect()
}

fn from_tar(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let index = pipeline_member(&tar_names(bytes)?)?;
    read_within_limit(
        tar::Archive::new(bytes).entries()?.nth(index).ok_or(io::ErrorKind::UnexpectedEof)??,
    )
}

fn tar_names(bytes: &[u8]) -> io::Result<Vec<String>> {
    tar::Archive::new(bytes)
        .entries()?
        .map(|entry| Ok(String::from_utf8_lossy(&entry?.path_bytes()).into_owned()))
        .collect()
}

/// The member named `pipeline.yaml`, or else the only YAML or JSON one.
fn pipeline_member(names: &[String]) -> io::Result<usize> {
    let file_name =
        |index: usize| names[index].rsplit('/').next().unwrap_or_default().to_ascii_lowercase();
    // macOS adds a `._name` beside each file.
    let is_document = |name: String| {
        !name.starts_with('.') && [".yaml", ".yml", ".json"].iter().any(|end| name.ends_with(end))
    };
    let mut found: Vec<usize> =
        (0..names.len()).filter(|&index| is_document(file_name(index))).collect();
    if found.iter().any(|&index| file_name(index) == "pipeline.yaml") {
        found.retain(|&index| file_name(index) == "pipeline.yaml");
    }
    match found[..] {
        [index] => Ok(index),
        [] => Err(io::Error::other("it holds no YAML or JSON file")),
        [first, second, ..] => Err(io::Error::other(format!(
            "it holds both {:?} and {:?}; keep one, or name one pipeline.yaml",
            names[first], names[second]
        ))),
    }
}
