//! What the Deployment of KFP's API server says of the site.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use kfpod_driver::k8s_openapi::api::apps::v1::Deployment;
use kfpod_driver::k8s_openapi::api::core::v1::{Container, Volume};
use kfpod_k8s::image::Reference;
use kfpod_k8s::validate;
use kfpod_pipeline::{Release, Site, WorkspaceDefaults};
use kfpod_stock::{release_of_image, release_of_tag};
use serde::Deserialize;
use serde_json::Value;

pub(super) const KUBEFLOW_NAME: &str = "ml-pipeline";
const OPENSHIFT_PREFIX: &str = "ds-pipeline-";
const INSTALL_CONFIG: &str = "pipeline-install-config";

const USER: &str = "DEFAULT_SECURITY_CONTEXT_RUN_AS_USER";
const GROUP: &str = "DEFAULT_SECURITY_CONTEXT_RUN_AS_GROUP";
const NON_ROOT: &str = "DEFAULT_SECURITY_CONTEXT_RUN_AS_NON_ROOT";
const HOST_USERS: &str = "DEFAULT_SECURITY_CONTEXT_HOST_USERS";
const ACCOUNT: &str = "DEFAULTPIPELINERUNNERSERVICEACCOUNT";
const DRIVER_IMAGE: &str = "V2_DRIVER_IMAGE";

/// A config map's data.
pub(super) type Data = BTreeMap<String, String>;
type ConfigMaps<'a> = BTreeMap<&'a str, Data>;

pub(super) struct ApiServer {
    pub(super) namespace: String,
    name: String,
    container: Container,
    volumes: Vec<Volume>,
}

impl ApiServer {
    /// `None` for any other Deployment. OpenShift AI's prefix is also that of KFP's other parts.
    pub(super) fn of(deployment: Deployment) -> Option<Self> {
        let (name, namespace) = (deployment.metadata.name?, deployment.metadata.namespace?);
        let pod = deployment.spec?.template.spec?;
        let named = pod.containers.iter().find(|own| own.name.ends_with("api-server"));
        let container = match name.as_str() {
            KUBEFLOW_NAME => named.or(pod.containers.first()),
            _ => named.filter(|_| name.starts_with(OPENSHIFT_PREFIX)),
        };
        let (container, volumes) = (container?.clone(), pod.volumes.unwrap_or_default());
        Some(Self { namespace, name, container, volumes })
    }

    pub(super) fn name_and_image(&self) -> (String, String) {
        (format!("{}/{}", self.namespace, self.name), self.image().to_owned())
    }

    fn image(&self) -> &str {
        self.container.image.as_deref().unwrap_or_default()
    }

    /// The config maps that [`Self::site`] reads.
    pub(super) fn config_maps(&self) -> BTreeSet<&str> {
        let wanted = [USER, GROUP, NON_ROOT, HOST_USERS, ACCOUNT, DRIVER_IMAGE];
        let variables = self.container.env.iter().flatten();
        let of_keys = variables
            .filter(|variable| wanted.contains(&variable.name.as_str()))
            .filter_map(|own| Some(&*own.value_from.as_ref()?.config_map_key_ref.as_ref()?.name));
        let sources = self.container.env_from.iter().flatten();
        let whole = sources.filter_map(|source| Some(&*source.config_map_ref.as_ref()?.name));
        let has_no_tag = self.name == KUBEFLOW_NAME && Reference::of(self.image()).tag.is_none();
        let others = [self.config_file().map(|(map, _)| map), has_no_tag.then_some(INSTALL_CONFIG)];
        of_keys.chain(whole).chain(others.into_iter().flatten()).collect()
    }

    /// Like the server, it takes a variable before the key in `config.json`, and ignores a bad value.
    pub(super) fn site(&self, maps: &ConfigMaps) -> Site {
        let file = self.config_file().and_then(|(map, key)| maps.get(map)?.get(key));
        let file: Value = file.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default();
        let setting = |name: &str| {
            let in_file = || match member(&file, name)? {
                Value::String(text) => Some(text.clone()),
                other => Some(other.to_string()),
            };
            Some(self.variable(name, maps).cloned().or_else(in_file)?.trim().to_owned())
        };
        let id = |name| setting(name)?.parse().ok().filter(|id| validate::id(*id).is_ok());
        let flag = |name| match setting(name)?.as_str() {
            "1" | "t" | "T" | "true" | "True" | "TRUE" => Some(true),
            "0" | "f" | "F" | "false" | "False" | "FALSE" => Some(false),
            _ => None,
        };
        let is_name = |name: &String| validate::object_name(name).is_ok();
        let claim = member(&file, "workspace").and_then(|it| member(it, "volumeClaimTemplateSpec"));
        let of_claim = |field| member(claim?, field);
        let mut site = Site {
            backends: self.release(maps).into_iter().collect(),
            service_account: setting(ACCOUNT).filter(is_name),
            workspace: WorkspaceDefaults {
                access_modes: of_claim("accessModes")
                    .and_then(|modes| Vec::<String>::deserialize(modes).ok())
                    .filter(|modes| validate::access_modes(modes).is_ok()),
                storage_class: of_claim("storageClassName")
                    .and_then(|class| String::deserialize(class).ok())
                    .filter(is_name),
            },
            ..Site::default()
        };
        (site.defaults.run_as_user, site.defaults.run_as_group) = (id(USER), id(GROUP));
        (site.defaults.run_as_non_root, site.defaults.host_users) =
            (flag(NON_ROOT), flag(HOST_USERS));
        site
    }

    /// An image without a tag leaves it to the driver's image, and then to the manifests' version.
    fn release(&self, maps: &ConfigMaps) -> Option<Release> {
        if Reference::of(self.image()).tag.is_some() {
            return release_of_image(self.image());
        }
        let of_driver = self.variable(DRIVER_IMAGE, maps).and_then(|image| release_of_image(image));
        of_driver.or_else(|| release_of_tag(maps.get(INSTALL_CONFIG)?.get("appVersion")?))
    }

    /// As the kubelet sets it: the last entry of `env` wins, and then the last of `envFrom`.
    fn variable<'a>(&'a self, name: &str, maps: &'a ConfigMaps) -> Option<&'a String> {
        const EMPTY: &String = &String::new();
        let mut named = self.container.env.iter().flatten().rev().filter(|own| own.name == name);
        let of_env = named.find_map(|variable| match &variable.value_from {
            None => Some(variable.value.as_ref().unwrap_or(EMPTY)),
            Some(source) => {
                let key = source.config_map_key_ref.as_ref()?;
                maps.get(key.name.as_str())?.get(&key.key)
            }
        });
        of_env.or_else(|| {
            self.container.env_from.iter().flatten().rev().find_map(|source| {
                let key = name.strip_prefix(source.prefix.as_deref().unwrap_or_default())?;
                maps.get(source.config_map_ref.as_ref()?.name.as_str())?.get(key)
            })
        })
    }

    /// The config map and the key that are mounted as the server's `config.json`.
    fn config_file(&self) -> Option<(&str, &str)> {
        let mut words = self.container.command.iter().chain(&self.container.args).flatten();
        let folder = words.find_map(|word| word.trim_start_matches('-').strip_prefix("config="));
        let file = Path::new(folder.unwrap_or("/config")).join("config.json");
        let mounts = self.container.volume_mounts.iter().flatten();
        let above = mounts.filter(|mount| file.starts_with(&mount.mount_path));
        let mount = above.max_by_key(|mount| mount.mount_path.len())?;
        let map = self.volumes.iter().find(|own| own.name == mount.name)?.config_map.as_ref()?;
        let path = mount.sub_path.as_deref().unwrap_or("config.json");
        match &map.items {
            Some(items) => Some((&map.name, &items.iter().find(|item| item.path == path)?.key)),
            None => Some((&map.name, path)),
        }
    }
}

/// The server reads its keys in any letter case.
fn member<'a>(object: &'a Value, name: &str) -> Option<&'a Value> {
    let mut members = object.as_object()?.iter();
    members.find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value)
}
