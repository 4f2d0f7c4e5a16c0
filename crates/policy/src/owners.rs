//! Tells an author's containers from those of KFP, of Argo and of other webhooks.

use kfpod_driver::k8s_openapi::api::core::v1::{Container, PodTemplateSpec};
use kfpod_stock::own;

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
        let is_listed = |image: &str| self.launcher_images.find(image).is_some();
        let is_sites_launcher = |image: &str| {
            is_listed(image)
                || self
                    .mirrors
                    .originals(image)
                    .any(|original| is_listed(&original) || own::is_published_launcher(&original))
                // Without a list, this is the only sign of a site that has copied KFP's images.
                || (self.launcher_images.is_empty() && own::is_beside_executor(image, pod))
        };
        context.has_init_container(&container.name)
            || !(own::is_container(container, pod, &is_sites_launcher)
                || self.is_foreign(container, pod))
    }

    fn is_foreign(&self, container: &Container, pod: &PodTemplateSpec) -> bool {
        // kfpod's webhook gives an author init containers on any release.
        let annotations = pod.metadata.as_ref().and_then(|metadata| metadata.annotations.as_ref());
        let has_config = annotations.is_some_and(|all| all.contains_key(annotation::KEY));
        self.foreign_containers.find(&container.name).is_some()
            && !own::could_be_made(container, pod, has_config || own::allows_init_containers(pod))
    }
}
