use kfpod_driver::Severity;
use kfpod_k8s::image;
use kfpod_pipeline::{Layer, TaskPod};
use kfpod_types::FieldPath;

use crate::context::{Context, is_certain};
use crate::help::Help;
use crate::python;
use crate::rule::{Definition, Detect, Hit};

pub(super) static RULE: Definition = Definition {
    name: "invalid-image",
    severity: Severity::Error,
    summary: "The kubelet cannot parse an image's name.",
    why: "The API server accepts any text as an image. The pod then stays pending with `InvalidImageName`, and the run\n\
          never ends.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline():
    train().set_container_image("ghcr.io/Vision/train:1.4")
"#,
    good: r#"
@dsl.pipeline
def pipeline():
    train().set_container_image("ghcr.io/vision/train:1.4")
"#,
    detect: Detect::Pod(find),
};

fn find(pod: &TaskPod, _: &Context) -> Vec<Hit> {
    let Some(spec) = pod.pod.spec.as_ref().filter(|_| is_certain(pod, "image")) else {
        return Vec::new();
    };
    let lists = [
        ("containers", spec.containers.as_slice()),
        ("initContainers", spec.init_containers.as_deref().unwrap_or_default()),
    ];
    let containers = lists.into_iter().flat_map(|(field, list)| {
        list.iter().enumerate().map(move |(index, container)| (field, index, container))
    });
    let hits = containers.filter_map(|(field, index, container)| {
        let image = container.image.as_deref().filter(|image| !image.is_empty())?;
        let fault = image::fault(image)?;
        let origin = pod
            .origin(&FieldPath::default().field("spec").field(field).index(index).field("image"));
        (origin.layer != Layer::Backend && !origin.has_stand_in).then(|| Hit {
            help: Help::Call(python::change(&origin.path, origin.value.as_ref())),
            message: format!("{image:?} is no image reference: {fault}"),
            path: origin.path,
            origin: origin.value,
        })
    });
    hits.collect()
}
