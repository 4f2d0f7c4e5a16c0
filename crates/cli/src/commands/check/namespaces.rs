//! `check --cluster`: asks about each pipeline in the namespace in which it runs.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, PoisonError};

use kfpod_check::{ClusterQuestions, ClusterSite, Finding, Report};
use kfpod_driver::Severity;
use kfpod_pipeline::{Pipeline, Run, Site};
use kfpod_workspace::{AskCluster, Error, known_release};

use crate::cluster::{Connection, progress};
use crate::messages::{Stderr, say};

pub(crate) struct Namespaces {
    stated: Site,
    /// The stated namespace, or else the context's.
    default: Arc<Namespace>,
    /// Those that a pipeline runs in. Each is read once.
    used: Mutex<BTreeMap<String, Result<Arc<Namespace>, Error>>>,
}

struct Namespace {
    connection: Connection,
    found: ClusterSite,
}

impl Namespace {
    fn read(connection: Connection) -> Result<Arc<Self>, Error> {
        let mut found = connection.ask(async |cluster| cluster.site().await)?;
        found.site.backends.iter_mut().for_each(|own| *own = known_release(*own, &Stderr));
        connection.ask(async |cluster| cluster.add_store(&mut found).await)?;
        Ok(Arc::new(Self { connection, found }))
    }

    fn fill(&self, stated: Site) -> Site {
        self.found.fill(Site { namespace: Some(self.connection.namespace().to_owned()), ..stated })
    }
}

impl Namespaces {
    pub(crate) fn new(connection: Connection, stated: Site) -> Result<Self, Error> {
        Ok(Self { stated, default: Namespace::read(connection)?, used: Mutex::default() })
    }

    /// The site of what names no namespace.
    pub(crate) fn default_site(&self) -> Site {
        self.default.fill(self.stated.clone())
    }

    /// Names the releases that were covered in the report, and says where none was found.
    pub(crate) fn finish(self, report: &mut Report) {
        let used = self.used.into_inner().unwrap_or_else(PoisonError::into_inner);
        let mut used: Vec<_> = used.into_values().flatten().collect();
        used.extend(used.is_empty().then_some(self.default));
        let reasons: BTreeSet<_> =
            used.iter().filter_map(|own| own.found.why_no_release()).collect();
        reasons.iter().for_each(|reason| say(Severity::Note, reason));
        let sites: Vec<_> = used.iter().map(|own| own.fill(self.stated.clone())).collect();
        let mut all = Site::default();
        if sites.iter().any(|site| site.backend().is_some()) {
            all.backends = sites.iter().flat_map(Site::covered).collect();
        }
        report.set_site(&all);
    }

    fn namespace_of(&self, pipeline: &Pipeline) -> Result<Arc<Namespace>, Error> {
        let default = self.default.connection.namespace();
        let name =
            self.stated.namespace.as_deref().or(pipeline.namespace.as_deref()).unwrap_or(default);
        let read = || {
            if name == default {
                return Ok(self.default.clone());
            }
            Namespace::read(self.default.connection.in_namespace(name)?)
        };
        let mut used = self.used.lock().unwrap_or_else(PoisonError::into_inner);
        used.entry(name.to_owned()).or_insert_with(read).clone()
    }
}

impl AskCluster for Namespaces {
    fn site_of(&self, pipeline: &Pipeline) -> Result<Site, Error> {
        let mut site = self.stated.clone();
        // The API server's is only a default.
        site.service_account = site.service_account.or_else(|| pipeline.service_account.clone());
        Ok(self.namespace_of(pipeline)?.fill(site))
    }

    fn findings(&self, run: &Run) -> Result<Vec<Finding>, Error> {
        let (pipeline, questions) = (run.pipeline(), ClusterQuestions::about(run));
        let Namespace { connection, found } = &*self.namespace_of(pipeline)?;
        let show = |done, all| progress(format_args!("asking the cluster: {done} of {all}"));
        let of_run =
            connection.ask(async |cluster| cluster.answer(pipeline, &questions, &show).await)?;
        Ok([found.findings(pipeline, &self.site_of(pipeline)?.backends), of_run].concat())
    }
}
