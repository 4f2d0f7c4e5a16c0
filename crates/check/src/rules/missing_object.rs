use kfpod_driver::Severity;
use kfpod_pipeline::ObjectKind;

use crate::answer::{Answer, Lookup, Store};
use crate::rule::{Definition, Detect};

pub(super) static RULE: Definition = Definition {
    name: "missing-object",
    severity: Severity::Error,
    summary: "With `--cluster`: a secret, config map, key, claim, storage class or claim template does not exist.",
    why: "The pod is admitted, and then waits for ever. Optional objects, and claims that the pipeline makes, are not\n\
          looked for.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline():
    kubernetes.use_secret_as_env(train(), "lake-logn", {"token": "TOKEN"})
"#,
    good: r#"
@dsl.pipeline
def pipeline():
    kubernetes.use_secret_as_env(train(), "lake-login", {"token": "TOKEN"})
"#,
    detect: Detect::Answer(explain),
};

pub(super) fn explain(answer: &Answer, namespace: &str) -> Option<(String, String)> {
    if let Answer::Store(Store { secret, keys, lookup }) = answer {
        let lacks = match lookup {
            Lookup::Missing => format!("the namespace {namespace} has no secret {secret:?}"),
            Lookup::Found(found) => {
                let key = keys.iter().find(|key| !found.contains(*key))?;
                format!("the secret {secret:?} has no key {key:?}")
            }
            Lookup::Forbidden => return None,
        };
        return Some((
            format!("{lacks}, with which KFP reaches its object store"),
            "use a namespace that is set up for KFP, or ask the cluster's operator".to_owned(),
        ));
    }
    let Answer::Object { reference, lookup } = answer else { return None };
    let (kind, name) = (reference.kind, &reference.name);
    match (lookup, &reference.key) {
        (Lookup::Missing, _) => Some((
            format!("{} has no {kind} {name:?}", holder(kind, namespace)),
            format!("create the {kind}, or correct its name"),
        )),
        (Lookup::Found(keys), Some(key)) if !keys.contains(key) => {
            let keys: Vec<&String> = keys.iter().take(10).collect();
            Some((
                format!("the {kind} {name:?} has no key {key:?}"),
                format!("add the key, or use one of {keys:?}"),
            ))
        }
        _ => None,
    }
}

pub(super) fn holder(kind: ObjectKind, namespace: &str) -> String {
    if kind == ObjectKind::StorageClass {
        "the cluster".to_owned()
    } else {
        format!("the namespace {namespace}")
    }
}
