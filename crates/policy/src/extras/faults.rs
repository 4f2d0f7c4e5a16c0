//! The values that the API server would refuse.

use std::collections::HashSet;

use kfpod_document::Fault;
use kfpod_k8s::normalized_folder;
use kfpod_k8s::validate::{self, Violation, require};
use kfpod_types::FieldPath;
use kfpod_types::kfpod::v1::PodExtras;
use kfpod_types::kfpod::v1::pod_extras::{env_source, mount};

use crate::{amounts, top};

const HOST_PATH_TYPES: [&str; 7] = [
    "Directory",
    "DirectoryOrCreate",
    "File",
    "FileOrCreate",
    "Socket",
    "CharDevice",
    "BlockDevice",
];

/// Every value that no pod can take, each with its field.
pub fn faults(extras: &PodExtras) -> Vec<Fault> {
    let (mut faults, mut incomplete) = (Vec::new(), Vec::new());
    let mut check = |at: FieldPath, result: Result<(), Violation>| {
        faults.extend(result.err().map(|violation| Fault::new(violation.to_string()).under(at)));
    };
    for (field, name) in [
        ("runtimeClassName", &extras.runtime_class_name),
        ("priorityClassName", &extras.priority_class_name),
        ("serviceAccountName", &extras.service_account_name),
        ("schedulerName", &extras.scheduler_name),
    ] {
        if !name.is_empty() {
            check(top(field), validate::object_name(name));
        }
    }
    extras.fs_group.inspect(|&group| check(top("fsGroup"), validate::id(group)));
    for (index, &group) in extras.supplemental_groups.iter().enumerate() {
        check(top("supplementalGroups").index(index), validate::id(group));
    }
    if let Some(resources) = &extras.resources {
        for (field, violation) in amounts::faults(&resources.requests, &resources.limits) {
            check(top("resources").join(&field), Err(violation));
        }
    }
    for name in extras.env.keys() {
        check(top("env").key(name), validate::variable_name(name));
    }
    for (index, source) in extras.env_from.iter().enumerate() {
        let at = top("envFrom").index(index);
        match &source.source {
            Some(env_source::Source::Secret(name)) => {
                check(at.field("secret"), validate::object_name(name))
            }
            Some(env_source::Source::ConfigMap(name)) => {
                check(at.field("configMap"), validate::object_name(name))
            }
            None => incomplete.push(Fault::new("needs secret or configMap").under(at)),
        }
    }
    let mut folders = HashSet::new();
    for (index, mount) in extras.mounts.iter().enumerate() {
        let (at, path) = (top("mounts").index(index), &mount.mount_path);
        let is_new =
            require(folders.insert(normalized_folder(path)), path, "is mounted twice; keep one");
        check(at.clone().field("mountPath"), absolute(path).and(is_new));
        match &mount.source {
            Some(mount::Source::Nfs(nfs)) => {
                let (at, server) = (at.field("nfs"), &nfs.server);
                let is_host = !server.is_empty() && !server.contains(char::is_whitespace);
                check(
                    at.clone().field("server"),
                    require(is_host, server, "is no server's name or address"),
                );
                check(at.field("path"), absolute(&nfs.path));
            }
            Some(mount::Source::Csi(csi)) => {
                let (at, driver) = (at.field("csi"), &csi.driver);
                let is_short = require(
                    driver.len() <= 63,
                    driver,
                    "is longer than a driver's name can be, 63 characters",
                );
                check(
                    at.clone().field("driver"),
                    is_short.and(validate::object_name(&driver.to_lowercase())),
                );
                if let Some(secret) = &csi.node_publish_secret_ref {
                    check(
                        at.clone().field("nodePublishSecretRef").field("name"),
                        validate::object_name(&secret.name),
                    );
                }
            }
            Some(mount::Source::HostPath(host)) => {
                let (at, path) = (at.field("hostPath"), &host.path);
                let stays =
                    require(path.split('/').all(|part| part != ".."), path, "must not hold '..'");
                check(at.clone().field("path"), absolute(path).and(stays));
                if !host.r#type.is_empty() {
                    check(at.field("type"), validate::one_of(&host.r#type, &HOST_PATH_TYPES));
                }
            }
            None => incomplete.push(Fault::new("needs one of nfs, csi and hostPath").under(at)),
        }
    }
    faults.extend(incomplete);
    faults
}

fn absolute(path: &str) -> Result<(), Violation> {
    require(path.starts_with('/'), path, "is not an absolute path: start it with '/'")?;
    require(!path.contains("{{"), path, "has a placeholder, and extras fill in none")
}
