//! The claims that a pipeline makes, and the volumes that use them or memory.

use std::collections::{HashMap, HashSet};

use kfpod_driver::validate::Quantity;
use kfpod_driver::{Mount, Resolved, Setting, Source};
use kfpod_pipeline::{Pipeline, Task, Walk};

use super::{Findings, Pod, Subject, subject_of};
use crate::{Backend, python, rules};

/// A claim that a `CreatePVC` task makes.
pub(super) struct Created {
    /// The known suffix that its name has after a random id.
    pub(super) suffix: Option<String>,
    /// Its access mode, if that keeps it to one node or one pod.
    exclusive_mode: Option<String>,
    /// The path of the DAG that holds the task, with its closing `/`.
    dag: String,
}

/// By the name, or stand-in for one, that mounts use.
pub(super) type Claims = HashMap<String, Created>;

pub(super) fn judge_created(
    pipeline: &Pipeline,
    walk: &Walk,
    backend: Backend,
    findings: &mut Findings,
) -> Claims {
    for problem in pipeline.workspace_claim().into_iter().flat_map(|(_, problems)| problems) {
        let subject = Subject::from(&problem);
        findings.add(rules::INVALID_CLAIM, subject.clone(), problem.message, subject.change());
    }
    let (mut claims, mut made) = (Claims::new(), HashSet::new());
    for task in &walk.tasks {
        let Some((claim, problems)) = task.claim() else { continue };
        for problem in problems {
            let help = format!(
                "change `{}` of `kubernetes.CreatePVC()`",
                python::last_key(&problem.path).unwrap_or_default()
            );
            findings.add(rules::INVALID_CLAIM, &problem, &problem.message, help);
        }
        let spec = claim.spec.unwrap_or_default();
        if spec.data_source.is_some() && !backend.has(17) {
            let subject = subject_of(
                task,
                task.field().field("inputs").field("parameters").key("data_source"),
            );
            let message = format!("KFP {backend} ignores data_source, so the claim starts empty");
            findings.add(
                rules::IGNORED_SETTING,
                subject,
                message,
                "upgrade KFP to 2.17.0, or copy the data in a task",
            );
        }

        let modes =
            spec.access_modes.filter(|_| known(task, "access_modes").is_some()).unwrap_or_default();
        let created = Created {
            suffix: known(task, "pvc_name_suffix").filter(|suffix| !suffix.is_empty()),
            exclusive_mode: modes
                .first()
                .filter(|_| modes.iter().all(|mode| mode.starts_with("ReadWriteOnce")))
                .cloned(),
            dag: task
                .path()
                .rfind('/')
                .map(|end| task.path()[..=end].to_owned())
                .unwrap_or_default(),
        };
        let name = claim.metadata.name.unwrap_or_default();
        // Of two tasks under conditions, perhaps only one runs.
        let always_runs = !task.is_ruled_out()
            && !task.path().split('/').any(|step| step.starts_with("condition-"));
        if always_runs
            && known(task, "pvc_name").as_ref() == Some(&name)
            && !made.insert(name.clone())
        {
            let subject =
                subject_of(task, task.field().field("inputs").field("parameters").key("pvc_name"));
            let message = format!(
                "the claim {name:?} is made twice, and the second time fails unless it is cached"
            );
            findings.add(
                rules::INEFFECTIVE_SETTING,
                subject,
                message,
                "make the claim once, or use `pvc_name_suffix` of `kubernetes.CreatePVC()`",
            );
        }
        claims.insert(name, created);
    }
    claims
}

fn known(task: &Task, input: &str) -> Option<String> {
    task.own_input(input).ok().filter(|value| matches!(value, Resolved::Value(_)))?.to_text()
}

pub(super) fn judge_mounts(pod: &Pod, claims: &Claims, findings: &mut Findings) {
    for setting @ Setting { field, value: mount } in pod.settings.mounts() {
        let created = claims.get(&mount.name).filter(|_| mount.source == Source::Claim);
        // A claim that is made in the same iteration is that iteration's own.
        let is_shared = |claim: &&Created| {
            pod.task.is_parallel()
                && pod.task.path().strip_prefix(&claim.dag).is_some_and(|below| below.contains('['))
        };
        if let Some(mode) =
            created.filter(is_shared).and_then(|claim| claim.exclusive_mode.as_ref())
        {
            let holder = if mode == "ReadWriteOnce" { "one node" } else { "one pod" };
            let help = r#"use `access_modes=["ReadWriteMany"]` in `kubernetes.CreatePVC()`, or `parallelism=1` in `dsl.ParallelFor()`"#;
            let message = format!(
                "parallel iterations share a {mode} claim, which only {holder} can mount at a time"
            );
            findings.add(
                rules::SHARED_READ_WRITE_ONCE,
                Subject { origin: None, ..pod.subject(&setting.name_path()) },
                message,
                help,
            );
        }

        if let Some(message) = over_memory_limit(pod, mount) {
            let help = "raise `task.set_memory_limit()`, or lower `size_limit` of `kubernetes.empty_dir_mount()`";
            findings.add(
                rules::MEMORY_VOLUME_OVER_LIMIT,
                pod.subject(&field.path().field("sizeLimit")),
                message,
                help,
            );
        }
    }
}

/// The message for a volume in memory that may grow past the main container's limit.
pub(super) fn over_memory_limit(pod: &Pod, mount: &Mount) -> Option<String> {
    let Source::EmptyDir(folder) = &mount.source else { return None };
    let size =
        &folder.size_limit.as_ref().filter(|_| folder.medium.as_deref() == Some("Memory"))?.0;
    let limit = &pod.base.containers.first()?.resources.as_ref()?.limits.as_ref()?.get("memory")?.0;
    (size.parse::<Quantity>().ok()? > limit.parse::<Quantity>().ok()?).then(|| {
        format!("the volume may hold {size} of memory, but the container is killed at {limit}")
    })
}
