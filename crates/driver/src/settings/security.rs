//! Who the containers run as, and what they may do.

use std::fmt::Display;

use k8s_openapi::api::core::v1::{PodSpec, SecurityContext};
use kfpod_k8s::{hardened_context, validate};
use kfpod_types::{FieldPath, kfp_kubernetes as proto};

use super::{CONTAINERS, SPEC, unless_empty};
use crate::field::At;
use crate::report::Report;
use crate::resolver::Resolver;
use crate::{Code, Options};

const AT: At = At::Top("securityContext");
const ROOT: &str = "user 0 is root, which runAsNonRoot forbids: choose another user";

pub(super) fn resolve(
    r: &mut Resolver,
    context: proto::SecurityContext,
) -> Option<proto::SecurityContext> {
    let proto::SecurityContext { run_as_user, run_as_group, run_as_non_root } = context;
    r.setting(|r| {
        for (field, id) in [("runAsUser", run_as_user), ("runAsGroup", run_as_group)] {
            id.inspect(|&id| r.check(AT.field(field), validate::id(id)));
        }
        if (run_as_user, run_as_non_root) == (Some(0), Some(true)) {
            r.error(Code::InvalidValue, AT.field("runAsUser"), ROOT);
        }
        context
    })
}

pub(super) fn merge(
    wanted: Option<proto::SecurityContext>,
    spec: &mut PodSpec,
    main: usize,
    options: &Options,
    report: &mut Report,
) {
    let shares_with_node = [spec.host_network, spec.host_pid, spec.host_ipc].contains(&Some(true));
    if shares_with_node && (spec.host_users, options.host_users) == (None, Some(false)) {
        let message =
            "the default hostUsers=false cannot go with the pod's hostNetwork, hostPID or hostIPC";
        report.error(Code::InvalidValue, At::Path(&FieldPath::default()), message);
    }
    let no_field = FieldPath::default();
    let of_options = At::Path(&no_field);
    if spec.host_users.is_none() && options.host_users.is_some() {
        spec.host_users = options.host_users;
        report.trace(SPEC.field("hostUsers"), of_options);
    }
    for (name, id) in [("user", options.run_as_user), ("group", options.run_as_group)] {
        if let Some(Err(violation)) = id.map(validate::id) {
            report.error(
                Code::InvalidValue,
                At::Path(&FieldPath::default()),
                format!("the default {name} {violation}"),
            );
        }
    }

    let own = spec.containers[main].security_context.clone().unwrap_or_default();
    let mut context = with_identity(own.clone(), wanted.unwrap_or_default(), spec, options, report);
    if wanted.is_some() {
        context.capabilities.get_or_insert_default().drop = Some(vec!["ALL".to_owned()]);
    }
    if context != own {
        check(&context, spec, AT, report);
        let container = CONTAINERS.index(main);
        let to = container.field("securityContext");
        for (field, is_changed, has_default) in [
            ("runAsUser", context.run_as_user != own.run_as_user, options.run_as_user.is_some()),
            (
                "runAsGroup",
                context.run_as_group != own.run_as_group,
                options.run_as_group.is_some(),
            ),
            (
                "runAsNonRoot",
                context.run_as_non_root != own.run_as_non_root,
                options.run_as_non_root.is_some(),
            ),
            ("capabilities", context.capabilities != own.capabilities, false),
        ] {
            if is_changed {
                report
                    .trace(to.field(field), if has_default { of_options } else { AT.field(field) });
            }
        }
        spec.containers[main].security_context = unless_empty(context);
    }
}

/// The context of an init container that a config adds.
pub(super) fn hardened(
    spec: &PodSpec,
    options: &Options,
    at: At,
    report: &mut Report,
) -> SecurityContext {
    let context =
        with_identity(hardened_context(), proto::SecurityContext::default(), spec, options, report);
    check(&context, spec, at, report);
    context
}

fn with_identity(
    own: SecurityContext,
    wanted: proto::SecurityContext,
    spec: &PodSpec,
    options: &Options,
    report: &mut Report,
) -> SecurityContext {
    let pod = spec.security_context.as_ref();
    let user = [
        own.run_as_user,
        pod.and_then(|pod| pod.run_as_user),
        options.run_as_user,
        wanted.run_as_user,
    ];
    let group = [
        own.run_as_group,
        pod.and_then(|pod| pod.run_as_group),
        options.run_as_group,
        wanted.run_as_group,
    ];
    let non_root = [
        own.run_as_non_root,
        pod.and_then(|pod| pod.run_as_non_root),
        options.run_as_non_root,
        wanted.run_as_non_root,
    ];
    SecurityContext {
        run_as_user: choose("runAsUser", user, report),
        run_as_group: choose("runAsGroup", group, report),
        run_as_non_root: choose("runAsNonRoot", non_root, report),
        ..own
    }
}

/// The container's value, from candidates in falling order of rank. A value of the whole pod is
/// inherited, so the container needs none.
fn choose<T: Copy + PartialEq + Display>(
    field: &'static str,
    [container, pod, default, wanted]: [Option<T>; 4],
    report: &mut Report,
) -> Option<T> {
    let own = container.or(pod);
    if let (Some(standing), Some(wanted)) = (own.or(default), wanted)
        && standing != wanted
    {
        let whose = if own.is_some() { "the pod's own value" } else { "the operator's default" };
        report.warn(
            Code::Overruled,
            AT.field(field),
            format!("{wanted} is not used: {whose} {standing} stands"),
        );
    }
    if own.is_some() { container } else { default.or(wanted) }
}

fn check(context: &SecurityContext, spec: &PodSpec, at: At, report: &mut Report) {
    let pod = spec.security_context.as_ref();
    let user = context.run_as_user.or_else(|| pod?.run_as_user);
    let non_root = context.run_as_non_root.or_else(|| pod?.run_as_non_root);
    if (user, non_root) == (Some(0), Some(true)) {
        report.error(
            Code::InvalidValue,
            at,
            format!("with the pod's own values and the defaults, {ROOT}"),
        );
    }
    let is_linux_only = context.capabilities.is_some()
        || context.run_as_user.is_some()
        || context.run_as_group.is_some();
    if is_linux_only && spec.os.as_ref().is_some_and(|os| os.name == "windows") {
        report.error(
            Code::InvalidValue,
            at,
            "needs user ids or Linux capabilities, which a Windows pod does not have",
        );
    }
}
