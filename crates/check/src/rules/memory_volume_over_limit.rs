use kfpod_driver::Severity;
use kfpod_k8s::validate;
use kfpod_pipeline::TaskPod;
use kfpod_types::FieldPath;

use crate::context::Context;
use crate::help::Help;
use crate::rule::{Definition, Detect, Hit};

pub(super) static RULE: Definition = Definition {
    name: "memory-volume-over-limit",
    severity: Severity::Warning,
    summary: "A memory-backed volume is larger than the container's memory limit.",
    why: "Files in the volume count towards that limit, so the container is killed before the volume is full.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline():
    task = train().set_memory_limit("4Gi")
    kubernetes.empty_dir_mount(task, "shm", "/dev/shm", medium="Memory", size_limit="8Gi")
"#,
    good: r#"
@dsl.pipeline
def pipeline():
    task = train().set_memory_limit("12Gi")
    kubernetes.empty_dir_mount(task, "shm", "/dev/shm", medium="Memory", size_limit="8Gi")
"#,
    detect: Detect::Pod(find),
};

fn find(pod: &TaskPod, _: &Context) -> Vec<Hit> {
    let Some((main_field, main)) = pod.main() else { return Vec::new() };
    let amount = |text: &str| text.parse::<validate::Quantity>().ok();
    let volumes = pod.pod.spec.iter().flat_map(|spec| spec.volumes.iter().flatten()).enumerate();
    let hits = volumes.filter_map(|(index, volume)| {
        let folder = volume.empty_dir.as_ref().filter(|folder| folder.medium.as_deref() == Some("Memory"))?;
        let (size, limit) = (
            &folder.size_limit.as_ref()?.0,
            &main.resources.as_ref()?.limits.as_ref()?.get("memory")?.0,
        );
        (amount(size)? > amount(limit)?).then(|| Hit {
            path: pod
                .origin(&FieldPath::default().field("spec").field("volumes").index(index))
                .path
                .field("sizeLimit"),
            origin: pod.origin(&main_field.clone().field("resources").field("limits").key("memory")).value,
            message: format!("the volume may hold {size} of memory, but the container is killed at {limit}"),
            help: Help::Call("raise `task.set_memory_limit()`, or lower `size_limit` of `kubernetes.empty_dir_mount()`".to_owned()),
        })
    });
    hits.collect()
}
