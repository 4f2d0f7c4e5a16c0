//! One run of a pipeline.

use std::collections::HashSet;

use kfpod_k8s::validate;
use kfpod_spec::TaskKind;

use crate::budget::Budget;
use crate::compose::{Composer, Context, PodBackend, claim, layers, policy};
use crate::intended::Intended;
use crate::stock::Workflow;
use crate::walk::{Task, Walk};
use crate::{Arguments, Error, Pipeline, Problem, Site, SystemPod, TaskClaim, TaskPod, WorkLimit};

/// One run of a pipeline, with every task's inputs resolved. It composes pods as they are asked for.
///
/// It borrows nothing, and can be sent to another thread.
///
/// ```
/// use kfpod_pipeline::{Arguments, Layer, Pipeline, Site};
/// use kfpod_types::FieldPath;
///
/// let pipeline = Pipeline::read(
///     b"
/// root: {dag: {tasks: {train: {componentRef: {name: comp-train}}}}}
/// components: {comp-train: {executorLabel: exec-train}}
/// deploymentSpec: {executors: {exec-train: {container: {image: trainer}}}}
/// ---
/// platforms: {kubernetes: {deploymentSpec: {executors: {exec-train: {activeDeadlineSeconds: 60}}}}}
/// ",
/// )?;
/// let run = pipeline.compose(&Arguments::default(), Site::default())?;
/// let train = std::thread::spawn(move || run.pods().next()).join().unwrap().unwrap();
/// let origin = train.origin(&FieldPath::default().field("spec").field("activeDeadlineSeconds"));
/// assert_eq!(origin.layer, Layer::Config);
/// assert!(pipeline.locate(&origin.path).is_some());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Run {
    walked: Walked,
    site: Site,
    claims: Vec<TaskClaim>,
    pub(crate) claim_names: HashSet<String>,
    pub(crate) work_limit: Option<WorkLimit>,
}

#[derive(Debug)]
struct State<'p> {
    /// `None` composes the pods as their author meant them.
    workflow: Option<Workflow<'p>>,
    walk: Walk<'p>,
}

self_cell::self_cell! {
    struct Walked {
        owner: Pipeline,
        #[covariant]
        dependent: State,
    }
    impl {Debug}
}

fn backend<'a, 'p>(workflow: &'a Option<Workflow<'p>>) -> &'a dyn PodBackend<'p> {
    workflow.as_ref().map_or(&Intended, |workflow| workflow)
}

impl Pipeline {
    /// Follows the pipeline's values through its DAGs. It fails only on a bad argument, or past a
    /// limit: every other problem is in the result.
    pub fn compose(&self, arguments: &Arguments, site: Site) -> Result<Run, Error> {
        self.compose_within(arguments, site, None)
    }

    /// Like [`Self::compose`], with a limit that stops the run before the crate's own limits do.
    pub fn compose_within(
        &self,
        arguments: &Arguments,
        site: Site,
        limit: impl Into<Option<WorkLimit>>,
    ) -> Result<Run, Error> {
        let site = Site { defaults: site.defaults_in_effect(), ..site };
        let site = Site {
            namespace: site.namespace.or_else(|| self.namespace.clone()),
            service_account: site.service_account.or_else(|| self.service_account.clone()),
            ..site
        };
        site.namespace.as_deref().map(validate::dns_label).transpose().map_err(Error::Namespace)?;
        let (arguments, work_limit) = (arguments.typed(self, &self.run_inputs)?, limit.into());
        let walked = Walked::try_new(self.clone(), |pipeline| {
            let workflow = site.backend().map(|release| Workflow::compile(pipeline, release));
            let budget = Budget::within(work_limit.as_ref());
            let mut walk = Walk::new(pipeline, arguments, backend(&workflow), budget)?;
            let of_run = workflow.as_ref().map(|workflow| workflow.problems(&walk));
            walk.problems.extend(of_run.unwrap_or_default());
            Ok::<_, Error>(State { workflow, walk })
        })?;
        let (claims, claim_names) = Default::default();
        let mut run = Run { walked, site, claims, claim_names, work_limit };
        run.claims = claim::all(run.context(false), run.walk());
        run.claim_names =
            run.claims.iter().filter_map(|made| made.claim.metadata.name.clone()).collect();
        Ok(run)
    }
}

impl Run {
    /// The pipeline that runs.
    pub fn pipeline(&self) -> &Pipeline {
        self.walked.borrow_owner()
    }

    /// Where it runs.
    pub fn site(&self) -> &Site {
        &self.site
    }

    /// The problems that belong to no one pod or claim.
    pub fn problems(&self) -> impl Iterator<Item = &Problem> {
        self.walk().problems.iter().chain(&self.walk().skipped_problems)
    }

    /// The workspace's claim, and those of the `CreatePVC` tasks.
    pub fn claims(&self) -> &[TaskClaim] {
        &self.claims
    }

    /// The claims that `DeletePVC` tasks delete, where their names are known. Each has only its name.
    pub(crate) fn deleted_claims(&self) -> impl Iterator<Item = TaskClaim> {
        self.walk().tasks(TaskKind::DeleteClaim).filter_map(claim::deleted)
    }

    /// A pod for each iteration of each task, after those that it needs. A task that the arguments
    /// skip has one too.
    pub fn pods(&self) -> impl Iterator<Item = TaskPod> {
        self.pods_in(self.context(true))
    }

    /// The same without each container's command and arguments, which can be large. Their problems
    /// are still found.
    pub fn pods_without_commands(&self) -> impl Iterator<Item = TaskPod> {
        self.pods_in(self.context(false))
    }

    /// The same pods as their author meant them, whatever the backend.
    pub fn intended_pods(&self) -> impl Iterator<Item = TaskPod> {
        self.pods_in(Context { backend: &Intended, ..self.context(true) })
    }

    /// The pod of KFP's driver, and that of an importer if the pipeline has one. Without a backend
    /// they are the newest release's.
    pub fn system_pods(&self) -> Vec<SystemPod> {
        policy::system_pods(self.context(false))
    }

    fn pods_in<'r>(&'r self, context: Context<'r, 'r>) -> impl Iterator<Item = TaskPod> {
        let limit = self.work_limit.as_ref();
        let tasks = self.walk().tasks(TaskKind::Pod);
        tasks
            .take_while(move |_| !limit.is_some_and(WorkLimit::is_reached))
            .map(move |task| pod(context, task, &mut Budget::within(limit)))
    }

    pub(crate) fn walk(&self) -> &Walk<'_> {
        &self.walked.borrow_dependent().walk
    }

    pub(crate) fn context(&self, with_commands: bool) -> Context<'_, '_> {
        let backend = backend(&self.walked.borrow_dependent().workflow);
        let (pipeline, site, claim_names) = (self.pipeline(), &self.site, &self.claim_names);
        Context { pipeline, site, backend, claim_names, with_commands }
    }
}

pub(crate) fn pod<'p>(context: Context<'_, 'p>, task: &Task<'p>, budget: &mut Budget) -> TaskPod {
    layers::compose(Composer::new(context, task, budget))
}
