//! Compares what a run takes with a namespace's quotas.

use std::collections::{BTreeSet, HashMap};

use kfpod_driver::k8s_openapi::api::core::v1::ResourceQuota;
use kfpod_k8s::quota::{Charge, hard};
use kfpod_k8s::requests::{self, Amounts};
use kfpod_k8s::validate::Quantity;
use kfpod_pipeline::{Run, Usage};
use kfpod_spec::{TaskPath, paths};
use kfpod_types::FieldPath;

use crate::answer::{Answer, Refusal};

/// What each task's pod and claims take. The workspace has no task, and lasts for the whole run.
#[derive(Clone, Debug, Default)]
pub(super) struct Charges(HashMap<Option<TaskPath>, Vec<Charge>>);

type Exceeded<'a> = (Answer<'a>, Vec<(Option<TaskPath>, FieldPath)>);

impl Charges {
    pub(super) fn add(&mut self, task: Option<&TaskPath>, charge: Charge) {
        self.0.entry(task.cloned()).or_default().push(charge);
    }

    /// Each resource whose peak is above the quota, with the tasks that make up the peak.
    pub(super) fn exceeded<'a>(&self, quota: &'a ResourceQuota, run: &Run) -> Vec<Exceeded<'a>> {
        let Some(spec) = &quota.spec else { return Vec::new() };
        let (mut usage, mut of_workspace) = (Usage::default(), Amounts::new());
        for (task, charges) in &self.0 {
            let mut sum = Amounts::new();
            for (resource, amount) in charges.iter().flat_map(|charge| charge.against(spec)) {
                let total = sum.entry(resource).or_default();
                *total = total.saturating_add(amount);
            }
            match task {
                Some(task) => usage.add(task, sum),
                None => of_workspace = sum,
            }
        }
        let mut peaks = usage.peaks(run, &mut BTreeSet::new());
        let exceeded = hard(spec).into_iter().filter_map(|(resource, most)| {
            let peak = peaks.remove(&resource);
            let of_tasks = peak.as_ref().and_then(|peak| peak.amount.parse().ok());
            let amount = of_tasks
                .map_or(0, Quantity::millis)
                .saturating_add(of_workspace.get(&resource).copied().unwrap_or_default());
            let tasks = peak.map_or(vec![None], |peak| peak.tasks.into_iter().map(Some).collect());
            let subjects = tasks.into_iter().map(|task| (task, paths::component(None))).collect();
            let (limit, peak) = (show(&resource, most), show(&resource, amount));
            let answer = Answer::OverQuota { quota: name(quota), resource, limit, peak };
            (amount > most).then_some((answer, subjects))
        });
        exceeded.collect()
    }
}

/// The refusal by a quota that has no room for the object even when it is empty.
pub(super) fn too_small(quotas: &[ResourceQuota], charge: &Charge) -> Option<Refusal> {
    quotas.iter().find_map(|quota| {
        let (name, spec) = (name(quota).to_owned(), quota.spec.as_ref()?);
        let taken = charge.against(spec);
        hard(spec).into_iter().find_map(|(resource, most)| {
            let amount = *taken.get(&resource).filter(|amount| **amount > most)?;
            let [amount, most] = [amount, most].map(|millis| show(&resource, millis));
            let reason =
                format!("it needs {amount} of {resource}, and the quota {name} allows {most}");
            Some(Refusal::Quota { name: name.clone(), is_busy: false, reason })
        })
    })
}

pub(super) fn name(quota: &ResourceQuota) -> &str {
    quota.metadata.name.as_deref().unwrap_or_default()
}

/// A storage class's name before the resource's says nothing of the unit.
fn show(resource: &str, millis: i128) -> String {
    requests::show(resource.rsplit('/').next().unwrap_or(resource), millis)
}
