//! A run's objects and logs in a folder, and its causes in the author's file.

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::Path;

use kfpod_diagnose::{Cause, LOG_BYTES, Object, RunObjects, failed_pods};
use kfpod_document::{Fault, Text, objects, write_json};
use kfpod_driver::Severity;
use kfpod_k8s::validate;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::cluster_files::read_list;
use crate::input::{self, Input, unusable_file};
use crate::message::{Error, ErrorKind, Listener, Message};
use crate::pipeline_file::PipelineFile;

const OBJECTS: &str = "objects.json";
/// A longer list in JSON is read as it arrives.
const STREAMED_BYTES: u64 = 4 << 20;

/// Reads a file of objects, or a folder's `objects.json`, with the `POD.log` files beside it.
pub fn read_run(path: &Path, wanted: Option<&str>) -> Result<RunObjects, Error> {
    let file = if path.is_dir() { path.join(OBJECTS) } else { path.to_owned() };
    let objects = read_objects(&file).map_err(Error::into_unusable)?;
    let mut run =
        RunObjects::select(objects, wanted).map_err(|error| unusable_file(&file, error))?;
    // A name from the file must not lead out of its folder.
    for pod in failed_pods(&run).into_iter().filter(|pod| validate::object_name(pod).is_ok()) {
        let log = file.with_file_name(format!("{pod}.log"));
        match end_of(&log) {
            Ok(text) => _ = run.logs.insert(pod, text),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => return Err(unusable_file(&log, error)),
        }
    }
    Ok(run)
}

fn read_objects(path: &Path) -> Result<Vec<Object>, Error> {
    /// A list, or one object.
    #[derive(Deserialize)]
    struct Document {
        items: Option<Vec<Object>>,
        #[serde(flatten)]
        rest: Map<String, Value>,
    }
    let object = |item: Value| {
        serde_json::from_value(item).map_err(|error| {
            Fault::new(format!("holds something that is no Kubernetes object: {error}"))
        })
    };
    let stream = |json| {
        let mut all = Vec::new();
        for document in serde_json::Deserializer::from_reader(json).into_iter() {
            match document.map_err(|error| Fault::new(error.to_string()))? {
                Document { items: Some(items), .. } => all.extend(items),
                Document { rest, .. } => all.push(object(rest.into())?),
            }
        }
        Ok(all)
    };
    read_list(path, STREAMED_BYTES, Input::MAX_BYTES, stream, |text| {
        let documents = text.documents()?;
        objects(&documents)
            .filter(|item| !item.is_null())
            .map(|item| object(item.to_json()))
            .collect()
    })
}

fn end_of(path: &Path) -> io::Result<String> {
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(LOG_BYTES as u64)))?;
    let end = input::read_start(file, LOG_BYTES as u64)?;
    // A command can print any bytes.
    Ok(Text::decode(&end)
        .map_or_else(|_| String::from_utf8_lossy(&end).into(), |text| text.as_str().to_owned()))
}

/// Writes what [`read_run`] reads, with credentials masked. The folder must be new or empty, and
/// appears whole or not at all.
pub fn save_run(run: &RunObjects, folder: &Path) -> Result<(), Error> {
    if fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(unusable_file(folder, "is not empty; give --save a new folder"));
    }
    let write = || -> io::Result<()> {
        let folder = std::path::absolute(folder)?;
        let parent = folder.parent().unwrap_or(&folder);
        fs::create_dir_all(parent)?;
        let draft = tempfile::Builder::new().prefix(".kfpod").tempdir_in(parent)?;
        let (objects, logs) = run.to_saved();
        let mut file = BufWriter::new(File::create(draft.path().join(OBJECTS))?);
        write_json(&mut file, &objects)?;
        file.flush()?;
        drop(file);
        for (pod, log) in logs {
            fs::write(draft.path().join(format!("{pod}.log")), log)?;
        }
        fs::rename(draft.path(), &folder)
    };
    write().map_err(|error| unusable_file(folder, error))
}

/// The author's file, in which a cause gets its line.
pub struct AuthorsFile(Written);

enum Written {
    Pipeline(Box<PipelineFile>),
    /// The name and the text of a Python file that could not be compiled.
    Python(String, Text),
}

impl AuthorsFile {
    /// A Python file that this machine cannot compile, as for lack of the SDK, is a warning: its text
    /// still shows where an exception was raised.
    pub fn read(path: &Path, listener: &dyn Listener) -> Result<Self, Error> {
        let error = match PipelineFile::read(path, listener) {
            Ok(file) => return Ok(Self(Written::Pipeline(Box::new(file)))),
            Err(error) => error,
        };
        let is_python = path.extension().is_some_and(|extension| extension == "py");
        if error.kind != ErrorKind::Unusable || !is_python {
            return Err(error);
        }
        let input = Input::read(path)?;
        let text = Text::decode(&input.bytes).map_err(|fault| input.refuse(fault))?;
        for message in error.messages {
            let text = format!("{}. Until then only an exception gets its line", message.text);
            listener.message(Message { severity: Severity::Warning, text, ..message });
        }
        Ok(Self(Written::Python(input.name, text)))
    }

    /// Gives a cause its file and line, if the file has its task.
    pub fn locate(&self, cause: &mut Cause) {
        match &self.0 {
            Written::Pipeline(file) => {
                let Some((field, below_def)) = cause.field_in(&file.pipeline) else { return };
                let at = file.position(&field);
                let below = below_def.filter(|_| file.source_map.is_some()).unwrap_or(0);
                (cause.file, cause.line) =
                    (Some(at.file), at.position.map(|(line, _)| line + below));
            }
            Written::Python(name, text) => {
                cause.line = cause.line_in(text.as_str());
                cause.file = cause.line.map(|_| name.clone());
            }
        }
    }
}
