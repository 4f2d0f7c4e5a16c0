//! The analysis of a component's install command and source.
#![no_main]

use kfpod_component::{Component, Place};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (packages, source) = text.split_once('\n').unwrap_or(("", text));
    let install = format!("python3 -m pip install {packages} && \"$0\" \"$@\"");
    let run = "_KFP_RUNTIME=true ephemeral_component.py";
    let command = ["sh", "-c", &install, "sh", "-ec", run, source].map(String::from);
    let args = ["--function_to_execute", "f"].map(String::from);
    for image in ["python:3.8", "python:3.14", "own"] {
        for fault in Component::of(image, &command, &args).unwrap().analyze().faults {
            if let Place::Source(span) = fault.place {
                assert!(span.start <= span.end && span.end <= source.len());
            }
        }
    }
});
