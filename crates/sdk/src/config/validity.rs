//! Checks a config before any task is known.

use kfpod_driver::k8s_openapi::api::core::v1::{Container, PodSpec, PodTemplateSpec};
use kfpod_driver::{Code, Options, Resolved, Settings, Severity, Unknown, Values, placeholder};
use kfpod_types::KubernetesExecutorConfig;

use crate::Error;

pub(crate) fn validate(config: &KubernetesExecutorConfig) -> Result<(), Error> {
    let main = Container { name: "main".to_owned(), ..Default::default() };
    let mut pod = PodTemplateSpec {
        spec: Some(PodSpec { containers: vec![main], ..Default::default() }),
        metadata: None,
    };
    let Err(mut refusal) =
        Settings::resolve(config.clone(), &NothingKnown).apply(&mut pod, &Options::default())
    else {
        return Ok(());
    };
    // The task may bring the volume that an init container mounts.
    refusal.diagnostics.retain(|diagnostic| {
        diagnostic.severity == Severity::Error && diagnostic.code != Code::UnknownVolume
    });
    if refusal.diagnostics.is_empty() { Ok(()) } else { Err(Error::Config(refusal)) }
}

struct NothingKnown;

fn unknown() -> Resolved {
    Resolved::Unknown(Unknown::new("a value of the run", "unresolved"))
}

impl Values for NothingKnown {
    fn input(&self, _: &str) -> Result<Resolved, String> {
        Ok(unknown())
    }

    fn task_output(&self, _: &str, _: &str) -> Result<Resolved, String> {
        Ok(unknown())
    }

    fn placeholder(&self, expression: &str) -> Result<Option<Resolved>, String> {
        Ok(placeholder::leaked_channel(expression).is_none().then(unknown))
    }
}
