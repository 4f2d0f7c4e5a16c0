//! Why a pod failed.

use kfpod_driver::MAIN;
use kfpod_pipeline::Stage;
use kfpod_stock::Role;
use kfpod_stock::pod::{ARGO_INIT, ARGO_WAIT, LAUNCHER};

use crate::cause::{Cause, CauseKind, Symptom, first_words};
use crate::log::Log;
use crate::step::Step;

const LAST_LINES: usize = 5;
const WRONG_ARCHITECTURE: &str = "exec format error";

/// What stopped a pod comes before its exit code and its log, which follow from that.
pub(crate) fn cause(step: &Step, log: Option<&str>) -> Cause {
    let log = log.map(Log::parse).filter(|log| log.fatal.is_some() || !log.output.is_empty());
    let of_main = || match step.role {
        Role::Task => command(step, step.main_exit_code()?, log.as_ref()),
        _ => Some(system_pod(step, step.main_exit_code()?, log.as_ref())),
    };
    let known =
        deadline(step).or_else(|| evicted(step)).or_else(|| out_of_memory(step)).or_else(of_main);
    known.unwrap_or_else(|| {
        let failed = step.ended().filter(|(_, end)| end.exit_code != 0);
        let failed = failed.map(|(name, end)| {
            format!("{name}: {} (exit code {}) {}", end.reason, end.exit_code, end.message).trim_end().to_owned()
        });
        let help = "`kubectl describe pod` and `kubectl logs --all-containers` may show more, while the pod exists";
        Cause::new(CauseKind::Unknown, "the pod failed, and what is left of it does not say why", help)
            .seen([step.message()])
            .seen(failed)
            .seen(log.iter().flat_map(|log| last_lines(log).iter().copied().chain(log.fatal.as_deref())))
    })
}

fn last_lines<'a, 'b>(log: &'a Log<'b>) -> &'a [&'b str] {
    &log.output[log.output.len().saturating_sub(LAST_LINES)..]
}

pub(crate) fn has_passed_deadline(step: &Step) -> bool {
    step.pod.is_some_and(|pod| pod.status.reason == "DeadlineExceeded")
        || step.message().contains("longer than the specified deadline")
}

fn deadline(step: &Step) -> Option<Cause> {
    has_passed_deadline(step).then(|| {
        let limit = match step.spec().and_then(|spec| spec.active_deadline_seconds) {
            Some(seconds) => format!("its limit of {seconds} seconds"),
            None => "its time limit".to_owned(),
        };
        let help = "raise the limit in `kubernetes.set_timeout`, which also counts the time to pull the image";
        Cause::new(CauseKind::Deadline, format!("the pod ran longer than {limit}"), help).seen([step.message()])
    })
}

fn evicted(step: &Step) -> Option<Cause> {
    const FOR_STORAGE: [&str; 4] = [
        "ephemeral-storage",
        "ephemeral local storage",
        "local ephemeral storage",
        "Usage of EmptyDir",
    ];
    const OTHERS: [&str; 5] = [
        "The node was low on",
        "The node had condition",
        "node shutdown",
        "node is shutting down",
        "pod deleted",
    ];
    let status = step.pod.map(|pod| &pod.status);
    let by_kubelet = status.filter(|own| {
        matches!(&*own.reason, "Evicted" | "Shutdown" | "NodeShutdown" | "NodeLost" | "Preempting")
    });
    let disruption = step
        .pod
        .and_then(|pod| pod.condition("DisruptionTarget", "True"))
        .map(|own| own.message.as_str());
    let is_said = |signs: &[&str], text: &str| signs.iter().any(|sign| text.contains(sign));
    let of_argo = Some(step.message()).filter(|text| {
        !text.contains("(exit code ")
            && !text.starts_with("Pod was rejected: Node didn't")
            && (is_said(&FOR_STORAGE, text) || is_said(&OTHERS, text))
    });
    let reason = by_kubelet.map(|own| own.message.trim()).or(disruption).or(of_argo)?;
    let help = if is_said(&FOR_STORAGE, reason) {
        "write large files to a volume that has room, such as one from `kubernetes.add_ephemeral_volume` or `kubernetes.mount_pvc`"
    } else if reason.contains("resource: memory") {
        "ask for the memory that the task uses with `set_memory_request`, so that its node keeps that free"
    } else {
        "run it again; if its node can go away, as a spot instance does, choose another with `kubernetes.add_node_selector`"
    };
    let events = ["Preempted", "TaintManagerEviction", "Evicted"]
        .into_iter()
        .filter_map(|reason| step.events(reason).next());
    let cause = Cause::new(CauseKind::Evicted, format!("the pod was taken away: {reason}"), help);
    Some(cause.seen(of_argo).seen(events.map(str::trim)).of_fault(first_words(reason)))
}

fn out_of_memory(step: &Step) -> Option<Cause> {
    let of_pod = step.ended().find(|(_, end)| end.reason == "OOMKilled").map(|(name, _)| name);
    let name = of_pod.or_else(|| {
        let before = step.message().split_once("OOMKilled")?.0;
        Some(before.strip_suffix(": ").and_then(|text| text.rsplit(' ').next()).unwrap_or(MAIN))
    })?;
    let limit = step.container(name).and_then(|own| own.resources.limits.get("memory"));
    let at = match (limit, step.pod) {
        (Some(limit), _) => format!(" at its limit of {}", limit.0),
        (None, Some(_)) => "; it has no limit, so its node had none left".to_owned(),
        (None, None) => String::new(),
    };
    let help = if step.role != Role::Task || [LAUNCHER, ARGO_INIT, ARGO_WAIT].contains(&name) {
        "this container is KFP's or Argo's own, so `set_memory_limit` does not change it; ask the cluster's operator to raise its limit"
    } else if name == MAIN {
        "give the task more with `set_memory_request` and `set_memory_limit`, or make it hold less at a time"
    } else {
        "raise this container's own limit; `set_memory_limit` only changes that of main"
    };
    let message = format!("the container {name} ran out of memory{at}");
    Some(
        Cause::new(CauseKind::OutOfMemory, message, help)
            .seen([format!("{name}: OOMKilled")])
            .of_fault(name),
    )
}

/// A driver or an importer.
fn system_pod(step: &Step, code: i32, log: Option<&Log>) -> Cause {
    let stage = if step.role == Role::Driver { Stage::Driver } else { Stage::Launcher };
    match log.and_then(|log| log.fatal.as_deref().or(log.panic())) {
        Some(error) => kfp_error(error, stage),
        None => {
            // KFP's programs exit with 1 on an error, and with 2 on a panic.
            let kind = if matches!(code, 1 | 2) { CauseKind::KfpError } else { CauseKind::Unknown };
            let help =
                "only its log has the error; the run's page shows it, if KFP has archived it";
            let cause = Cause::new(kind, format!("the program ended with exit code {code}"), help);
            Cause {
                fault: None,
                ..cause
                    .seen(log.iter().flat_map(|log| last_lines(log)).copied())
                    .with(Symptom::Stage(stage))
            }
        }
    }
}

fn kfp_error(error: &str, stage: Stage) -> Cause {
    // The driver starts with a list of its arguments.
    let error = error
        .split_once(") failed: ")
        .filter(|(call, _)| call.contains("driver."))
        .map_or(error, |(_, rest)| rest);
    let error = error.strip_prefix("failed to execute component: ").unwrap_or(error);
    let is_site = ["connection refused", "code = Unavailable", "no such host", "i/o timeout"]
        .iter()
        .any(|sign| error.contains(sign));
    let help = if is_site {
        "a service that KFP needs did not answer; tell the cluster's operator, and run it again"
    } else if error.contains("failed to download") || error.contains("failed to upload") {
        "check the artifact's URI, and that the run's credentials reach it"
    } else {
        "correct the input or the setting that the error names"
    };
    let cause = Cause::new(CauseKind::KfpError, error, help).of_fault(first_words(error));
    if is_site { cause } else { cause.with(Symptom::Stage(stage)) }
}

/// A task's `main`, in which the launcher runs the command.
fn command(step: &Step, code: i32, log: Option<&Log>) -> Option<Cause> {
    let failed = |message: String, help: &str| Cause::new(CauseKind::ComponentError, message, help);
    let Some(log) = log else {
        let help = "only its log says why; the run's page shows it, if KFP has archived it";
        return Some(Cause {
            fault: None,
            ..failed(format!("the task failed with exit code {code}"), help)
        });
    };
    let last = log.fatal.as_deref().or(log.output.last().copied()).unwrap_or_default();
    if last.contains(WRONG_ARCHITECTURE) {
        let image = step.container(MAIN).map_or("of the task", |own| &own.image);
        let help = "build the image for the nodes, as with `docker build --platform linux/amd64`";
        let message = format!("the image {image} is for another architecture than its node");
        return Some(Cause::new(CauseKind::Image, message, help).seen([last]));
    }
    let status = match log.fatal.as_deref() {
        // Something killed the launcher, or the command, and left no word.
        None if code > 128 => return None,
        Some(error) if error.ends_with("signal: killed") => return None,
        None => format!("exit status {code}"),
        Some(error) => match error.rsplit(": ").next().unwrap_or(error) {
            end if end
                .strip_prefix("exit status ")
                .is_some_and(|code| code.parse::<u8>().is_ok()) =>
            {
                end.to_owned()
            }
            end if error.contains("component: signal: ") => format!("the signal {end}"),
            _ if error.contains("failed to read output parameter") => {
                let help = "make the command write each of its `dsl.OutputPath` files, or return each output that the function declares";
                let message = "the command did not write an output parameter in its declared type";
                return Some(
                    failed(message.into(), help)
                        .seen([error])
                        .of_fault("output")
                        .with(Symptom::MissingOutput),
                );
            }
            _ if error.contains("executable file not found") || error.contains("fork/exec ") => {
                let help =
                    "correct the component's `command`, or use an image that has the program";
                return Some(
                    failed("the command cannot be started".into(), help)
                        .seen([error])
                        .of_fault("start"),
                );
            }
            _ => return Some(kfp_error(error, Stage::Launcher)),
        },
    };
    // Python exits with 1 after an uncaught exception.
    if let Some(exception) = log.exception().filter(|_| status == "exit status 1") {
        let class = exception.text.split(':').next().unwrap_or_default();
        let help = match class {
            "ModuleNotFoundError" => {
                "add the package to the component's `packages_to_install`, or to its `base_image`"
            }
            "NameError" => {
                "a component runs without the rest of its file, so put its imports and helpers inside the function"
            }
            _ => "correct the component's code, or the inputs that it gets",
        };
        let frame = exception.frame;
        let place = frame
            .as_ref()
            .and_then(|own| Some(format!("in {}: {}", own.function.as_ref()?, own.code.as_ref()?)));
        let fault = format!("{class} {}", frame.as_ref().map_or(0, |own| own.line));
        return Some(Cause {
            frame,
            ..failed(format!("the component raised {}", exception.text), help)
                .seen(place)
                .of_fault(fault)
                .with(Symptom::Exception(class.to_owned()))
        });
    }
    let pip = log.pip_errors();
    Some(if pip.is_empty() {
        let help = "correct the component's command or code, or the inputs that it gets";
        failed(format!("the command ended with {status}"), help)
            .seen(last_lines(log).iter().copied())
            .of_fault(status)
    } else {
        let help = "correct the name and the version in `packages_to_install`, or the index in `pip_index_urls`";
        failed("pip could not install the component's packages".into(), help)
            .seen(pip.into_iter().take(LAST_LINES))
            .of_fault("pip")
            .with(Symptom::PipFails)
    })
}
