//! Why a pod was not created, or does not start.

use kfpod_driver::MAIN;
use kfpod_pipeline::Stage;
use kfpod_stock::Role;
use kfpod_stock::pod::{ARGO_INIT, ARGO_WAIT, LAUNCHER};

use crate::cause::{Cause, CauseKind, Symptom, first_words};
use crate::step::Step;

/// The API server's answer to Argo, for a node that has no pod.
pub(crate) fn refusal(step: &Step) -> Option<Cause> {
    const INVALID: &str = " is invalid: ";
    const SIGNS: [&str; 4] =
        [" is forbidden: ", INVALID, "admission webhook ", "failed calling webhook "];
    let message = step.message();
    if step.pod.is_some() {
        return None;
    }
    let (sign, start) = SIGNS.iter().find_map(|sign| Some((sign, message.find(sign)?)))?;
    let reason = &message[if sign.starts_with(' ') { start + sign.len() } else { start }..];
    let quota = |sign| reason.strip_prefix(sign)?.split([',', ':']).next();
    let own_or = |own: &'static str| match step.role {
        Role::Task => own,
        _ => {
            "no pipeline can change this pod; ask the cluster's operator to admit KFP's own pods in this namespace"
        }
    };
    Some(if let Some(name) = quota("exceeded quota: ") {
        let help = "the task starts once the quota has room; if it asks for more than the whole quota, lower its `set_cpu_limit`, `set_memory_limit` or `set_accelerator_limit`, or have the quota raised";
        Cause::new(CauseKind::Quota, format!("the pod would exceed the quota {name}"), own_or(help))
            .seen([reason])
    } else if let Some(name) = quota("failed quota: ") {
        let help = "the quota counts the containers that KFP and Argo add too, so give the namespace a LimitRange with defaults for these resources";
        let message = format!("the quota {name} needs every container to state its resources");
        Cause::new(CauseKind::Quota, message, help).seen([reason]).of_fault("unstated")
    } else {
        let help = "change the setting that the refusal names; `kfpod check --cluster` asks the API server before a run";
        let message = format!("the API server refuses the pod: {reason}");
        let cause =
            Cause::new(CauseKind::Refused, message, own_or(help)).of_fault(first_words(reason));
        // Without the cluster, `check` knows only validation.
        if *sign == INVALID { cause.with(Symptom::Stage(Stage::Pod)) } else { cause }
    })
}

/// Why a pod that has not ended waits, if that is for more than its turn.
pub(crate) fn cause(step: &Step) -> Option<Cause> {
    let waits = waits(step);
    let for_config = waits.iter().find(|wait| wait.reason == "CreateContainerConfigError");
    let (mounts, scheduler) = (failed_mounts(step), scheduler_message(step));
    for_config
        .and_then(|wait| runs_as_root(step, wait))
        .or_else(|| {
            let messages = for_config.map(|wait| wait.message).into_iter();
            let messages = messages.chain(mounts.iter().copied()).chain(scheduler);
            let mut missing = messages.filter_map(missing_object);
            let first = missing.next()?;
            Some(first.seen(missing.map(|other| other.message)))
        })
        .or_else(|| unbound_claim(step, scheduler))
        .or_else(|| scheduler.map(|message| unschedulable(step, message)))
        .or_else(|| waits.iter().find_map(|wait| image(step, wait)))
        .or_else(|| {
            let errors = waits.iter().filter(|wait| wait.reason.ends_with("Error"));
            let seen = Vec::from_iter(errors.map(|wait| wait.message).chain(mounts).take(3));
            let help = "`kubectl describe pod` shows all that the kubelet has tried";
            (!seen.is_empty())
                .then(|| Cause::new(CauseKind::Unknown, "the pod does not start", help).seen(seen))
        })
}

struct Wait<'a> {
    /// Argo's message does not name it.
    container: Option<&'a str>,
    reason: &'a str,
    message: &'a str,
}

/// The pod knows better than Argo's copy.
fn waits<'a>(step: &Step<'a>) -> Vec<Wait<'a>> {
    let Some(pod) = step.pod else {
        let (reason, message) = step.message().split_once(": ").unwrap_or((step.message(), ""));
        return vec![Wait { container: None, reason, message }];
    };
    let waits = pod.containers().filter_map(|own| {
        let waiting = own.state.waiting.as_ref()?;
        Some(Wait {
            container: Some(&own.name),
            reason: &waiting.reason,
            message: &waiting.message,
        })
    });
    waits.collect()
}

fn scheduler_message<'a>(step: &Step<'a>) -> Option<&'a str> {
    let of_node = || step.message().strip_prefix("Unschedulable: ");
    let Some(pod) = step.pod else { return of_node() };
    let condition =
        pod.condition("PodScheduled", "False").filter(|own| own.reason == "Unschedulable");
    let message =
        condition.map(|own| own.message.as_str()).or(step.events("FailedScheduling").next());
    message.or_else(of_node).filter(|_| pod.is_unscheduled())
}

/// An event outlives its problem. The volumes are mounted before the sandbox is made and any container starts.
fn failed_mounts<'a>(step: &Step<'a>) -> Vec<&'a str> {
    let is_before_start = |reason: &str| matches!(reason, "PodInitializing" | "ContainerCreating");
    let still_waits = step.phase() == "Pending"
        && waits(step).iter().all(|wait| is_before_start(wait.reason))
        && step.pod.is_none_or(|pod| {
            pod.condition("PodReadyToStartContainers", "True").is_none()
                && pod.containers().all(|own| own.state.waiting.is_some())
        });
    let events = step.events("FailedMount").chain(step.events("FailedAttachVolume"));
    // The kubelet's cache of secrets is often late, and catches up by itself.
    events.filter(|message| still_waits && !message.contains("failed to sync")).collect()
}

fn runs_as_root(step: &Step, wait: &Wait) -> Option<Cause> {
    let reason = wait
        .message
        .split(" (pod: ")
        .next()
        .filter(|text| text.contains("runAsNonRoot") || text.contains("non-root"))?;
    let help = match step.role {
        Role::Task => {
            "give the task a user with `kubernetes.set_security_context(task, run_as_user=1000)`, or build the image with a numeric `USER` that is not 0"
        }
        _ => "ask the cluster's operator to give KFP's own pods a `runAsUser` that is not 0",
    };
    let container = wait.container.map(|name| format!("container {name}"));
    Some(
        Cause::new(CauseKind::Refused, format!("the kubelet refuses the pod: {reason}"), help)
            .seen(container),
    )
}

fn missing_object(text: &str) -> Option<Cause> {
    const KINDS: [(&str, &str, &str); 3] = [
        ("secret \"", "secret", "`kubernetes.use_secret_as_env` or `use_secret_as_volume`"),
        (
            "configmap \"",
            "config map",
            "`kubernetes.use_config_map_as_env` or `use_config_map_as_volume`",
        ),
        ("persistentvolumeclaim \"", "claim", "`kubernetes.mount_pvc`"),
    ];
    let whole = KINDS.iter().find_map(|(start, kind, call)| {
        let (name, after) = text.split_once(start)?.1.split_once('"')?;
        after.starts_with(" not found").then(|| {
            let help = format!("create it in the run's namespace, and the task starts by itself; or correct the name in {call}");
            Cause::new(CauseKind::MissingObject, format!("the {kind} {name} does not exist"), help).of_fault(*kind)
        })
    });
    let key = || {
        let message = match text.split_once("couldn't find key ") {
            Some((_, rest)) => rest
                .split_once(" in ")
                .map(|(key, object)| format!("the {object} has no key {key}"))?,
            None => format!(
                "a volume needs a missing {}",
                text.split_once("references non-existent ")?.1
            ),
        };
        let help = "add the key, and the task starts by itself; or correct the key in `kubernetes.use_secret_as_env` or `use_config_map_as_env`";
        Some(Cause::new(CauseKind::MissingObject, message, help).of_fault("key"))
    };
    Some(whole.or_else(key)?.seen([text]))
}

fn unbound_claim(step: &Step, scheduler: Option<&str>) -> Option<Cause> {
    let is_said =
        scheduler.is_some_and(|text| text.contains("unbound immediate PersistentVolumeClaims"));
    // A class that waits for the first consumer fails only after the scheduler has chosen a node.
    let failed = step
        .unbound
        .iter()
        .find(|(_, event)| event.is_some_and(|own| own.reason.contains("Failed")));
    let waits_for_it = failed.is_some() && step.pod.is_some_and(|pod| pod.is_unscheduled());
    if !is_said && !waits_for_it {
        return None;
    }
    let help = "give `kubernetes.CreatePVC`, or the claim, a storage class that `kubectl get storageclass` lists and that offers its size and access modes";
    let Some((claim, event)) = failed.or(step.unbound.first()) else {
        let claims =
            Vec::from_iter(step.spec().into_iter().flat_map(|spec| spec.claims(&step.pod_name)));
        let claims = (!claims.is_empty()).then(|| format!("its claims: {}", claims.join(", ")));
        return Some(
            Cause::new(CauseKind::UnboundClaim, "a claim of the pod has no volume", help)
                .seen(claims)
                .seen(scheduler),
        );
    };
    let class = match claim.spec.storage_class_name.as_str() {
        "" => "no storage class".to_owned(),
        class => format!("the storage class {class}"),
    };
    let message = format!("the claim {}, with {class}, gets no volume", claim.name());
    Some(
        Cause::new(CauseKind::UnboundClaim, message, help)
            .seen(event.map(|own| format!("{}: {}", own.reason, own.message))),
    )
}

fn unschedulable(step: &Step, scheduler: &str) -> Cause {
    // What follows is about preemption.
    let reasons = [" no new claims to deallocate", " preemption: "]
        .iter()
        .fold(scheduler, |text, tail| text.split(tail).next().unwrap_or(text));
    let advice = [
        (
            "Insufficient",
            "wait for room, or ask for less with `set_cpu_request`, `set_memory_request` or `set_accelerator_limit`",
        ),
        (
            "affinity/selector",
            "check `kubernetes.add_node_selector` and `add_node_affinity` against the nodes' labels",
        ),
        ("taint", "if the task belongs on a tainted node, add `kubernetes.add_toleration`"),
    ];
    let mut help = Vec::from_iter(
        advice.iter().filter(|(sign, _)| reasons.contains(sign)).map(|(_, help)| *help),
    );
    if step.role != Role::Task {
        help = vec![
            "KFP's own pods get none of a task's tolerations or selectors; the cluster's operator can add them with a site policy",
        ];
    }
    help.push("`kfpod place` checks a pod against each node");
    Cause::new(
        CauseKind::Unschedulable,
        format!("no node takes the pod: {}", reasons.trim_end_matches('.')),
        help.join("; "),
    )
}

fn image(step: &Step, wait: &Wait) -> Option<Cause> {
    let is_invalid = wait.reason == "InvalidImageName";
    if !is_invalid
        && !matches!(wait.reason, "ErrImagePull" | "ImagePullBackOff" | "ErrImageNeverPull")
    {
        return None;
    }
    let of_container = |name| Some(step.container(name)?.image.as_str());
    let name = wait
        .container
        .and_then(of_container)
        .or(wait.message.split('"').nth(1))
        .or(of_container(MAIN));
    let name = name.unwrap_or("of the pod");
    let is_authors = step.role == Role::Task
        && wait.container.is_none_or(|name| ![LAUNCHER, ARGO_INIT, ARGO_WAIT].contains(&name));
    let help = match (is_authors, is_invalid) {
        (false, _) => {
            "this image is KFP's or Argo's own; ask the cluster's operator to make it reachable"
        }
        (true, true) => "correct the name in `base_image` or `set_container_image`",
        (true, false) => {
            "check the name and the tag in `base_image`, and that the image is pushed; a private registry needs `kubernetes.set_image_pull_secrets`"
        }
    };
    let what = if is_invalid { "has an invalid name" } else { "cannot be pulled" };
    // While it backs off, only an event has the registry's answer.
    let answer = step
        .events("Failed")
        .find(|text| text.starts_with("Failed to pull image") && text.contains(name));
    let answer = answer.filter(|_| wait.reason == "ImagePullBackOff").unwrap_or(wait.message);
    let cause = Cause::new(CauseKind::Image, format!("the image {name} {what}"), help)
        .seen([format!("{}: {answer}", wait.reason)])
        .seen(step.events("FailedToRetrieveImagePullSecret").next())
        .of_fault(what);
    Some(if is_invalid { cause.with(Symptom::Stage(Stage::Pod)) } else { cause })
}
