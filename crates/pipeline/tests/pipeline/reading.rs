//! The forms that a pipeline comes in, and files that are not one.

use std::io::{Cursor, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use kfpod_document::{Text, codec};
use kfpod_pipeline::{Pipeline, TASK_ANNOTATION};
use kfpod_types::ml_pipelines::{PipelineJob, PipelineSpec};
use kfpod_types::prost::Message;
use serde_json::{Value, json};

use crate::support::Rendering;

const SPEC: &str = "\
root:
  inputDefinitions: {parameters: {cuda: {parameterType: STRING, defaultValue: '12.10'}}}
  dag:
    tasks:
      a:
        componentRef: {name: comp-a}
        inputs: {parameters: {cuda: {componentInputParameter: cuda}}}
components:
  comp-a: {executorLabel: exec-a}
deploymentSpec:
  executors:
    exec-a:
      container:
        image: \"cuda:{{$.inputs.parameters['cuda']}}\"
        args: ['012', '012']
";
const PLATFORM: &str = "\
platforms:
  kubernetes:
    deploymentSpec:
      executors:
        exec-a: {nodeSelector: {labels: {rack: '012'}}}
";

fn clean() -> String {
    format!("{SPEC}---\n{PLATFORM}")
}

fn as_json(yaml: &str) -> Value {
    Text::decode(yaml.as_bytes()).unwrap().documents().unwrap()[0].to_json()
}

#[track_caller]
fn render(bytes: impl AsRef<[u8]>) -> Rendering {
    let pipeline = Pipeline::read(bytes.as_ref()).unwrap();
    assert!(pipeline.unknown_fields().is_empty());
    crate::support::render(&pipeline, &Default::default(), &Default::default()).unwrap()
}

fn zip(members: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in members {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn tar_gz(name: &str, text: &str) -> Vec<u8> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    let mut header = tar::Header::new_gnu();
    header.set_size(text.len() as u64);
    archive.append_data(&mut header, name, text.as_bytes()).unwrap();
    archive.into_inner().unwrap().finish().unwrap()
}

#[test]
fn a_clean_file_gives_its_pod() {
    let spec = json!(render(clean()).pods[0].spec);
    assert_eq!(spec["containers"][0]["image"], "cuda:12.10");
    assert_eq!(spec["containers"][0]["args"], json!(["012", "012"]));
    assert_eq!(spec["nodeSelector"], json!({"rack": "012"}));
}

#[test]
fn every_spelling_and_wrapper_equals_the_clean_file() {
    let (spec, platform, clean) = (as_json(SPEC), as_json(PLATFORM), clean());
    let version = json!({
        "apiVersion": "pipelines.kubeflow.org/v2beta1",
        "kind": "PipelineVersion",
        "spec": {"pipelineSpec": spec, "platformSpec": platform},
    });
    let snake_case = clean
        .replace("deploymentSpec", "deployment_spec")
        .replace("componentRef", "component_ref")
        .replace("defaultValue", "default_value")
        .replace("nodeSelector", "node_selector");
    let marked = format!("\u{feff}{clean}");
    let forms: [(&str, Vec<u8>); 14] = [
        ("platform first", format!("{PLATFORM}---\n{SPEC}").into()),
        ("empty documents", format!("---\n---\n{clean}---\n# end\n").into()),
        ("JSON", format!("{spec}\n---\n{platform}").into()),
        ("API", json!({"pipeline_spec": spec, "platform_spec": platform}).to_string().into()),
        ("PipelineVersion", version.to_string().into()),
        ("BOM", marked.clone().into()),
        ("CRLF", clean.replace('\n', "\r\n").into()),
        ("UTF-16LE", marked.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("UTF-16BE", marked.encode_utf16().flat_map(u16::to_be_bytes).collect()),
        ("anchors", clean.replace("['012', '012']", "[&n '012', *n]").into()),
        ("snake_case", snake_case.into()),
        ("unquoted", clean.replace("'012'", "012").replace("'12.10'", "12.10").into()),
        ("zip", zip(&[("other.yaml", "a: 1"), ("dir/pipeline.yaml", &clean)])),
        ("tar.gz", tar_gz("train.yaml", &clean)),
    ];
    for (name, bytes) in forms {
        assert!(kfpod_spec::Spec::is_pipeline(&bytes), "{name}");
        assert_eq!(render(bytes), render(&clean), "{name}");
    }
}

#[test]
fn binary_protobuf_equals_the_text() {
    let spec = codec::decode::<PipelineSpec>(SPEC.as_bytes(), None).unwrap().message;
    assert_eq!(render(spec.encode_to_vec()), render(SPEC));
    let job = json!({"pipelineSpec": as_json(SPEC)}).to_string();
    let job = codec::decode::<PipelineJob>(job.as_bytes(), None).unwrap().message;
    assert_eq!(render(job.encode_to_vec()), render(SPEC));
}

#[test]
fn a_job_brings_its_values() {
    let job = json!({"pipelineSpec": as_json(SPEC), "runtimeConfig": {"parameterValues": {"cuda": "11"}}});
    assert_eq!(render(job.to_string()), render(SPEC.replace("12.10", "11")));
}

#[test]
fn a_root_without_a_dag_is_one_task() {
    let text =
        "root: {executorLabel: e}\ndeploymentSpec: {executors: {e: {container: {image: i}}}}";
    assert_eq!(json!(render(text).pods)[0]["metadata"]["annotations"][TASK_ANNOTATION], "root");
}

#[test]
fn a_fault_names_its_cause_and_line() {
    let holds_itself = "{dag: {tasks: {b: {componentRef: {name: comp-a}}}}}";
    let waits_for =
        |task| SPEC.replace("      a:\n", &format!("      a:\n        dependentTasks: [{task}]\n"));
    for (text, line, cause) in [
        ("kind: Workflow\napiVersion: argoproj.io/v1alpha1\n".to_owned(), 2, "KFP v1"),
        ("implementation: {}".to_owned(), 1, "KFP v1 component"),
        ("{kind: List, items: []}".to_owned(), 1, "is an empty list"),
        ("kind: Pod".to_owned(), 1, "not a compiled KFP pipeline"),
        (format!("{SPEC}components: {{}}\n"), 16, "components"),
        (format!("{SPEC}---\n{SPEC}"), 17, "a second pipeline"),
        (SPEC.replace("name: comp-a", "name: comp-b"), 6, "no component \"comp-b\"; did you mean"),
        (SPEC.replace("Label: exec-a", "Label: gone"), 9, "no executor \"gone\""),
        (SPEC.replace("{executorLabel: exec-a}", holds_itself), 9, "holds itself"),
        (waits_for("b"), 6, "no task \"b\""),
        (waits_for("a"), 5, "cycle"),
    ] {
        let fault = Pipeline::read(text.as_bytes()).unwrap_err().0.remove(0);
        assert!(fault.to_string().contains(cause), "{fault}");
        assert_eq!(text[..fault.span.unwrap().start].split('\n').count(), line, "{cause}");
    }
}

#[test]
fn a_file_without_one_pipeline_is_refused() {
    for (bytes, cause) in [
        (Vec::new(), "is empty"),
        (b"from kfp import dsl\n".to_vec(), "is Python source"),
        (zip(&[("notes.txt", "")]), "no YAML or JSON"),
        (zip(&[("a.yaml", SPEC), ("b.yaml", SPEC)]), "both \"a.yaml\" and \"b.yaml\""),
        (tar_gz("a.yaml", SPEC)[..40].to_vec(), "archive cannot be read"),
    ] {
        let faults = Pipeline::read(&bytes).unwrap_err().to_string();
        assert!(faults.contains(cause), "{faults}");
    }
}

#[test]
fn unknown_fields_are_listed_with_their_places() {
    let text = clean().replace("args:", "argz:").replace("nodeSelector", "nodeSelektor");
    let pipeline = Pipeline::read(text.as_bytes()).unwrap();
    let places = pipeline.unknown_fields().iter().map(|fault| &text[fault.span.clone().unwrap()]);
    assert_eq!(places.collect::<Vec<_>>(), ["argz", "nodeSelektor"]);
}

#[test]
fn a_damaged_pipeline_still_looks_like_one() {
    let sorted = include_str!("../../../../examples/train/pipeline.yaml");
    let bare = &sorted[sorted.find("components:").unwrap()..];
    let json = as_json(bare).to_string();
    let binary =
        codec::decode::<PipelineSpec>(SPEC.as_bytes(), None).unwrap().message.encode_to_vec();
    let (zipped, packed) = (zip(&[("pipeline.yaml", sorted)]), tar_gz("pipeline.yaml", sorted));
    let forms: [(&str, Vec<u8>); 10] = [
        ("only the header", sorted.lines().next().unwrap().into()),
        ("no root", bare[..bare.find("\nroot:").unwrap()].into()),
        ("only the root", SPEC[..SPEC.find("components:").unwrap()].into()),
        ("the start of JSON", json[..30].into()),
        ("cp1252", [b"# caf\xe9\n", bare.as_bytes()].concat()),
        ("UTF-16 without a mark", bare.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("cut binary", binary[..binary.len() - 5].into()),
        ("cut zip", zipped[..zipped.len() / 2].into()),
        ("cut tar.gz", packed[..packed.len() / 2].into()),
        ("two in a zip", zip(&[("a.yaml", SPEC), ("b.yaml", SPEC)])),
    ];
    for (name, bytes) in forms {
        assert!(kfpod_spec::Spec::is_pipeline(&bytes), "{name}");
    }
}

#[test]
fn other_files_do_not_look_like_pipelines() {
    let data = zip(&[("data.csv", "a,b")]);
    let files: [&[u8]; 8] = [
        b"",
        b"components: [../base]",
        b"components: {schemas: {Task: {properties: {executorLabel: {type: string}}}}}",
        b"root: {level: INFO}",
        b"name: caf\xe9",
        b"{{- if .Values.enabled }}\nkind: [",
        PLATFORM.as_bytes(),
        &tar_gz("data.csv", "a,b"),
    ];
    for bytes in files.into_iter().chain((0..=data.len()).map(|length| &data[..length])) {
        assert!(!kfpod_spec::Spec::is_pipeline(bytes), "{}", String::from_utf8_lossy(bytes));
    }
}

#[test]
fn the_first_twenty_missing_names_get_the_nearest_of_many() {
    let each =
        |entry: &dyn Fn(usize) -> String| (100..200).map(entry).collect::<Vec<_>>().join(", ");
    let tasks = each(&|n| format!("t{n}: {{componentRef: {{name: comp-stage-{n}}}}}"));
    let components = each(&|n| format!("comp-step-{n}: {{executorLabel: e}}"));
    let file = format!("root: {{dag: {{tasks: {{{tasks}}}}}}}\ncomponents: {{{components}}}");
    let faults = Pipeline::read(file.as_bytes()).unwrap_err().0;
    assert_eq!(faults.len(), 100);
    assert!(faults[19].message.ends_with(r#""comp-stage-119"; did you mean "comp-step-119"?"#));
    assert_eq!(faults[20].message, r#"the pipeline has no component "comp-stage-120""#);
}

#[test]
fn a_component_alone_is_given_its_artifacts_until_kfp_stores_it() {
    let spec = "{
  pipelineInfo: {name: count}, schemaVersion: 2.1.0,
  root: {inputDefinitions: {artifacts: {rows: {}}}, dag: {tasks: {count: {taskInfo: {name: count},
    componentRef: {name: count}, inputs: {artifacts: {rows: {componentInputArtifact: rows}}}}}}},
  components: {count: {inputDefinitions: {artifacts: {rows: {}}}, executorLabel: count}},
  deploymentSpec: {executors: {count: {container: {image: a, command: [count, '{{$}}']}}}}}";
    let version =
        format!("{{kind: PipelineVersion, metadata: {{name: a}}, spec: {{pipelineSpec: {spec}}}}}");
    for (text, expected) in [(spec, 0), (&version, 1)] {
        let (pipeline, site) =
            (Pipeline::read(text.as_bytes()).unwrap(), kfpod_pipeline::Site::default());
        let run = pipeline.compose(&Default::default(), site.or_newest()).unwrap();
        let problems = run.problems().cloned().chain(run.pods().flat_map(|pod| pod.problems));
        assert_eq!(problems.count(), expected, "{text}");
    }
}
