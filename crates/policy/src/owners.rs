//! Tells an author's containers from those of KFP, of Argo and of other webhooks.

use kfpod_driver::k8s_openapi::api::core::v1::{Container, PodTemplateSpec};
use kfpod_stock::own;
use kfpod_stock::pod::LAUNCHER;

use crate::globs::Globs;
use crate::mirror::Mirrors;
use crate::{Context, annotation};

pub(crate) struct Owners<'a> {
    pub(crate) launcher_images: &'a Globs,
    pub(crate) foreign_containers: &'a Globs,
    pub(crate) mirrors: &'a Mirrors<'a>,
}

impl Owners<'_> {
    pub(crate) fn is_authors(
        &self,
        container: &Container,
        pod: &PodTemplateSpec,
        context: &dyn Context,
    ) -> bool {
        let image = container.image.as_deref().unwrap_or_default();
        let may_be_replaced = container.name == LAUNCHER && own::allows_init_containers(pod);
        context.has_init_container(&container.name)
            || (may_be_replaced && !self.is_launcher(image))
            || !(own::is_container(container, pod, &|_| true) || self.is_foreign(container, pod))
    }

    /// Only a publisher or the policy can vouch for an image. Authors may be able to push to any
    /// other registry, even to that of Argo's executor.
    fn is_launcher(&self, image: &str) -> bool {
        let is_known = |image: &str| {
            own::is_published_launcher(image) || self.launcher_images.find(image).is_some()
        };
        is_known(image) || self.mirrors.originals(image).any(|original| is_known(&original))
    }

    fn is_foreign(&self, container: &Container, pod: &PodTemplateSpec) -> bool {
        // kfpod's webhook gives an author init containers on any release.
        let annotations = pod.metadata.as_ref().and_then(|metadata| metadata.annotations.as_ref());
        let has_config = annotations.is_some_and(|all| all.contains_key(annotation::KEY));
        self.foreign_containers.find(&container.name).is_some()
            && !own::could_be_made(container, pod, has_config || own::allows_init_containers(pod))
    }
}
