//! The parts of a pod that come with a release of KFP, and that no author acts on.

use kfpod_driver::k8s_openapi::api::core::v1::{Container, Pod, PodSpec, PodTemplateSpec};
use kfpod_pipeline::Run;
use kfpod_stock::{argo, pod};

/// KFP's and Argo's own images and variables in one run.
pub(super) struct Stock {
    containers: Vec<Container>,
    workflow: String,
}

impl Stock {
    pub(super) fn of(run: &Run) -> Self {
        let release = run.site().backend().unwrap_or_default();
        let workflow = argo::workflow_name(run.pipeline().name());
        let pods = [
            pod::task_pod(release, &workflow, true),
            pod::driver_pod(release, &workflow),
            pod::importer_pod(release, &workflow),
        ];
        let specs = pods.into_iter().filter_map(|PodTemplateSpec { spec, .. }| spec);
        let of_spec = |spec: PodSpec| {
            spec.containers.into_iter().chain(spec.init_containers.into_iter().flatten())
        };
        Self { containers: specs.flat_map(of_spec).collect(), workflow }
    }

    /// Removes their variables, their images' tags and the Workflow's name. A task's own image stays.
    pub(super) fn remove_from(&self, pod: &mut Pod, is_task: bool) {
        pod.metadata
            .labels
            .iter_mut()
            .for_each(|labels| labels.retain(|_, value| *value != self.workflow));
        let Some(spec) = &mut pod.spec else { return };
        for container in spec.containers.iter_mut().chain(spec.init_containers.iter_mut().flatten())
        {
            let is_authors = is_task && container.name == kfpod_driver::MAIN;
            for stock in self.containers.iter().filter(|stock| stock.name == container.name) {
                if let (Some(own), Some(variables)) = (&mut container.env, &stock.env) {
                    own.retain(|variable| !variables.contains(variable));
                }
                if let (Some(own), Some(image)) = (&mut container.image, &stock.image)
                    && !is_authors
                    && own.ends_with(image)
                {
                    own.truncate(own.rfind(':').unwrap_or(own.len()));
                }
            }
        }
    }
}
