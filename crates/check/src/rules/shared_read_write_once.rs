use kfpod_driver::Severity;
use kfpod_pipeline::TaskPod;
use kfpod_types::FieldPath;

use crate::context::Context;
use crate::help::Help;
use crate::python;
use crate::rule::{Definition, Detect, Hit};

pub(super) static RULE: Definition = Definition {
    name: "shared-read-write-once",
    severity: Severity::Warning,
    summary: "Parallel iterations mount a claim that only one node can have.",
    why: "An iteration that lands on another node waits until the volume is free. The rule knows the access modes of the\n\
          claims that the pipeline makes.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline():
    claim = kubernetes.CreatePVC(pvc_name="data", access_modes=["ReadWriteOnce"], size="5Gi")
    with dsl.ParallelFor([1, 2]):
        kubernetes.mount_pvc(train(), claim.outputs["name"], "/data")
"#,
    good: r#"
@dsl.pipeline
def pipeline():
    claim = kubernetes.CreatePVC(pvc_name="data", access_modes=["ReadWriteMany"], size="5Gi")
    with dsl.ParallelFor([1, 2]):
        kubernetes.mount_pvc(train(), claim.outputs["name"], "/data")
"#,
    detect: Detect::Pod(find),
};

fn find(pod: &TaskPod, context: &Context) -> Vec<Hit> {
    let volumes = pod.pod.spec.iter().flat_map(|spec| spec.volumes.iter().flatten()).enumerate();
    let hits = volumes.filter(|_| pod.is_parallel).filter_map(|(index, volume)| {
        let made = context.claims.get(volume.persistent_volume_claim.as_ref()?.claim_name.as_str())?;
        let (maker, modes) = (made.task.as_ref()?, made.claim.spec.as_ref()?.access_modes.as_ref()?);
        // A claim that is made in the same iteration is that iteration's own.
        let dag = &maker[..maker.rfind('/').map_or(0, |end| end + 1)];
        let is_shared = pod.task.strip_prefix(dag).is_some_and(|below| below.contains('['));
        let is_known = made
            .problems
            .iter()
            .all(|problem| python::last_key(&problem.path).as_deref() != Some("access_modes"));
        let mode = modes
            .first()
            .filter(|_| is_shared && is_known && modes.iter().all(|mode| mode.starts_with("ReadWriteOnce")))?;
        let holder = if mode == "ReadWriteOnce" { "one node" } else { "one pod" };
        Some(Hit {
            path: pod.origin(&FieldPath::default().field("spec").field("volumes").index(index)).path,
            origin: None,
            message: format!("parallel iterations share a {mode} claim, which only {holder} can mount at a time"),
            help: Help::Call(r#"use `access_modes=["ReadWriteMany"]` in `kubernetes.CreatePVC()`, or `parallelism=1` in `dsl.ParallelFor()`"#.to_owned()),
        })
    });
    hits.collect()
}
