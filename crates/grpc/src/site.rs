//! Reads a request's site.

use kfpod_check::Backend;
use kfpod_document::Text;
use kfpod_k8s::validate::{self, Violation};
use kfpod_pipeline::{Site, SitePolicy, WorkspaceDefaults};
use prost::Message;

use crate::rejection::{Rejection, warning};
use crate::request::with_lines;
use crate::v1;

/// The site in the request's field `name`, which came as `encoded`.
pub(crate) fn read(
    name: &str,
    site: Option<v1::Site>,
    encoded: &[u8],
    diagnostics: &mut Vec<v1::Diagnostic>,
) -> Result<Site, Rejection> {
    SiteFields::default().read(name, site, encoded, diagnostics)
}

/// The parts of a site that `Render` and `Check` also take as fields of their own.
#[derive(Default)]
pub(crate) struct SiteFields {
    pub(crate) backend: String,
    pub(crate) namespace: String,
    pub(crate) policy: Vec<u8>,
    pub(crate) defaults: Option<v1::Defaults>,
}

impl SiteFields {
    /// These, together with the request's `site`.
    pub(crate) fn join(
        self,
        site: Option<v1::Site>,
        encoded: &[u8],
        diagnostics: &mut Vec<v1::Diagnostic>,
    ) -> Result<Site, Rejection> {
        self.read("site", site, encoded, diagnostics)
    }

    fn read(
        self,
        name: &str,
        site: Option<v1::Site>,
        encoded: &[u8],
        diagnostics: &mut Vec<v1::Diagnostic>,
    ) -> Result<Site, Rejection> {
        let site = site.unwrap_or_default();
        if site.encoded_len() < encoded.len() {
            diagnostics
                .push(warning(name, "may have fields that the server lacks, which are left out"));
        }
        let under = |field: &str| format!("{name}.{field}");
        let checked = |field: &str, text: String, check: fn(&str) -> Result<(), Violation>| {
            let text = (!text.is_empty()).then_some(text);
            text.as_deref()
                .map(check)
                .transpose()
                .map_err(|reason| Rejection::of(field, reason))?;
            Ok::<_, Rejection>(text)
        };

        let own_backends = self.backend.split_terminator(',').map(str::to_owned).collect();
        let (field, names) = either("backend", own_backends, under("backends"), site.backends)?;
        let mut backends = Vec::new();
        for name in names {
            let release: Backend = name.parse().map_err(|reason| Rejection::of(&field, reason))?;
            let remark = release.remark();
            let release = if remark.is_some() { release.known() } else { release };
            if !backends.contains(&release) {
                diagnostics.extend(remark.map(|remark| warning(&field, remark)));
                backends.push(release);
            }
        }
        let (field, namespace) =
            either("namespace", self.namespace, under("namespace"), site.namespace)?;
        let namespace = checked(&field, namespace, validate::dns_label)?;
        let (field, file) = either("policy", self.policy, under("policy"), site.policy)?;
        let policy = (!file.is_empty())
            .then(|| SitePolicy::read("policy", &file))
            .transpose()
            .map_err(|faults| with_lines(&field, faults, Text::decode(&file).ok().as_ref()))?;
        let (own, stated) = (self.defaults.unwrap_or_default(), site.defaults.unwrap_or_default());
        let (of_defaults, defaults) = either("defaults", own, under("defaults"), stated)?;

        let v1::WorkspaceDefaults { access_modes, storage_class } =
            site.workspace.unwrap_or_default();
        let access_modes = (!access_modes.is_empty()).then_some(access_modes);
        access_modes
            .as_deref()
            .map(validate::access_modes)
            .transpose()
            .map_err(|reason| Rejection::of(&under("workspace.accessModes"), reason))?;
        let storage_class =
            checked(&under("workspace.storageClass"), storage_class, validate::object_name)?;
        let mut limit_ranges = Vec::new();
        if !site.limit_ranges.is_empty() {
            let field = under("limitRanges");
            let text = Text::decode(site.limit_ranges.as_bytes())
                .map_err(|fault| Rejection::of(&field, fault))?;
            limit_ranges = kfpod_policy::read_limit_ranges(&text)
                .map_err(|fault| with_lines(&field, fault.into(), Some(&text)))?;
        }
        let site = Site {
            backends,
            namespace,
            policy,
            defaults: defaults.options(&of_defaults)?,
            workspace: WorkspaceDefaults { access_modes, storage_class },
            service_account: checked(
                &under("serviceAccount"),
                site.service_account,
                validate::object_name,
            )?,
            limit_ranges,
        };
        if let Some(release) = site.backend().filter(|_| site.defaults_in_effect() != site.defaults)
        {
            let remark =
                format!("KFP {release} has no setting for some of these, so its pods lack them");
            diagnostics.push(warning(&of_defaults, remark));
        }
        Ok(site)
    }
}

/// The field that is given and its value, of one of the request's own and one of its site's.
fn either<T: Default + PartialEq>(
    own_field: &str,
    own: T,
    site_field: String,
    of_site: T,
) -> Result<(String, T), Rejection> {
    if own == T::default() {
        Ok((site_field, of_site))
    } else if of_site == T::default() {
        Ok((own_field.to_owned(), own))
    } else {
        Err(Rejection::of(own_field, format!("cannot be given together with {site_field}")))
    }
}
