//! Writes a site policy's settings into a pipeline, for a site that has no webhook.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use kfpod_driver::k8s_openapi::api::core::v1::Pod;
use kfpod_pipeline::{Run, Site, Violation, changes};
use kfpod_policy::{Kind, RECORD_KEY, SitePolicy};
use kfpod_spec::without_iterations;
use kfpod_types::KubernetesExecutorConfig as Config;
use kfpod_types::kfp_kubernetes::{NodeAffinityTerm, PodMetadata, SelectorRequirement};
use kfpod_types::prost::Message;

use super::{Editor, OnConflict};
use crate::{Error, Outcome, SetOptions};

/// More than this fits into no Workflow.
const MAX_AFFINITY_BYTES: usize = 1 << 20;

/// What the policy gives one task.
#[derive(Clone, Default, PartialEq)]
pub(super) struct TaskRules {
    /// Those that are for every iteration of it.
    rules: Vec<usize>,
    /// It keeps a second `set` from matching on the labels that the first one wrote.
    record: Option<String>,
}

/// The configs that the policy adds to each task.
#[derive(Default)]
pub(super) struct Additions {
    policy: SitePolicy,
    by_task: HashMap<String, TaskRules>,
}

impl Additions {
    pub(super) fn rules_of(&self, task: &str) -> Option<&TaskRules> {
        self.by_task.get(task)
    }

    pub(super) fn configs_of(&self, task: &str) -> Vec<(Config, OnConflict)> {
        let Some(TaskRules { rules, record }) = self.rules_of(task) else { return Vec::new() };
        let chosen = self
            .policy
            .written_rules()
            .enumerate()
            .filter(|(index, _)| rules.binary_search(index).is_ok());
        let of_rules = chosen.filter_map(|(_, rule)| {
            Some((
                rule.set.clone()?,
                if rule.r#override { OnConflict::Override } else { OnConflict::KeepOwn },
            ))
        });
        let of_record = record.iter().map(|record| {
            let metadata = PodMetadata {
                annotations: [(RECORD_KEY.to_owned(), record.clone())].into(),
                ..Default::default()
            };
            (Config { pod_metadata: Some(metadata), ..Default::default() }, OnConflict::Override)
        });
        of_rules.chain(of_record).collect()
    }
}

impl Editor {
    /// Warns of each way in which the pods then differ from those that the policy itself would give.
    pub(super) fn write_policy(
        &mut self,
        policy: &SitePolicy,
        options: &SetOptions,
    ) -> Result<Outcome, Error> {
        let mut additions = Additions { policy: policy.clone(), by_task: HashMap::new() };
        let (mut wanted, mut warnings) = (Vec::new(), BTreeSet::new());
        let run = self.compose(site(Some(policy), options))?;
        let system_pods = run.system_pods();
        for pod in run.pods_without_commands() {
            let record =
                pod.pod.metadata.annotations.as_ref().and_then(|all| all.get(RECORD_KEY)).cloned();
            let own = additions.by_task.entry(without_iterations(&pod.task));
            let own = own.or_insert_with(|| TaskRules { rules: pod.policy_rules.clone(), record });
            own.rules.retain(|rule| pod.policy_rules.contains(rule));
            warnings.extend(pod.problems.iter().filter_map(|problem| match &problem.violation {
                Violation::Policy(violation) if violation.kind == Kind::LeftOut => {
                    Some(format!("policy/{}: {}", violation.rule.as_ref()?, violation.message))
                }
                _ => None,
            }));
            wanted.push(pod.pod);
        }

        let only_the_policy = SetOptions { extras: None, ..options.clone() };
        let mut outcome = self.change(None, &additions, &only_the_policy)?;
        let run = self.compose(site(None, options))?;
        for (with, without) in system_pods
            .iter()
            .zip(run.system_pods())
            .filter(|(with, without)| with.pod != without.pod)
        {
            let fields: Vec<String> =
                changes(&without.pod, &with.pod).into_iter().map(|change| change.path).collect();
            warnings.insert(format!(
                "no pipeline can give KFP's {} pods the policy's {}",
                with.role,
                fields.join(", ")
            ));
        }
        outcome.warnings.extend(warnings.into_iter().chain(differences(&run, &wanted)));
        Ok(outcome)
    }
}

fn site(policy: Option<&SitePolicy>, options: &SetOptions) -> Site {
    Site {
        backends: Vec::from_iter(options.backend),
        namespace: options.namespace.clone(),
        policy: policy.cloned(),
        ..Site::default()
    }
}

fn differences(run: &Run, wanted: &[Pod]) -> Vec<String> {
    let mut tasks: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for (pod, wanted) in run.pods_without_commands().zip(wanted) {
        for change in
            changes(&pod.pod, wanted).into_iter().filter(|change| !change.path.contains(".kfpod/"))
        {
            let difference = format!(
                "the policy's {} = {} is not written, and needs the webhook",
                change.path, change.new
            );
            tasks.entry(difference).or_default().insert(without_iterations(&pod.task));
        }
    }
    let line = |(difference, tasks): (String, BTreeSet<String>)| {
        let others =
            if tasks.len() > 1 { format!(" and {} more", tasks.len() - 1) } else { String::new() };
        format!("task {}{others}: {difference}", tasks.first().map_or("", String::as_str))
    };
    tasks.into_iter().map(line).collect()
}

/// ANDs the required node affinity of `added` into the task's own, where both have some. KFP would
/// take the terms for alternatives. Terms in JSON cannot be combined, so the added ones are then dropped.
pub(super) fn narrow_node_affinity(own: &mut Config, added: &mut Config) -> Result<(), String> {
    let is_required = |term: &NodeAffinityTerm| term.weight.is_none();
    if !own.node_affinity.iter().any(is_required) {
        return Ok(());
    }
    let added: Vec<_> = added.node_affinity.extract_if(.., |term| is_required(term)).collect();
    if added.is_empty()
        || own.node_affinity.iter().chain(&added).any(|term| term.node_affinity_json.is_some())
    {
        return Ok(());
    }
    let size =
        |terms: &[NodeAffinityTerm]| -> usize { terms.iter().map(|term| term.encoded_len()).sum() };
    let (own_count, added_count) = (own.node_affinity.len(), added.len());
    let bytes = size(&own.node_affinity) * added_count + size(&added) * own_count;
    if own_count * added_count > kfpod_driver::MAX_ITEMS || bytes > MAX_AFFINITY_BYTES {
        return Err(format!(
            "the policy's required node affinity multiplies past the limit of {} terms or {} MiB",
            kfpod_driver::MAX_ITEMS,
            MAX_AFFINITY_BYTES >> 20
        ));
    }
    let both = |own: &[SelectorRequirement], added: &[SelectorRequirement]| {
        own.iter().chain(added.iter().filter(|test| !own.contains(test))).cloned().collect()
    };
    let narrow = |term: NodeAffinityTerm| {
        let with = |added: &NodeAffinityTerm| NodeAffinityTerm {
            match_expressions: both(&term.match_expressions, &added.match_expressions),
            match_fields: both(&term.match_fields, &added.match_fields),
            ..term.clone()
        };
        let product: Vec<_> = added.iter().map(with).collect();
        if !is_required(&term) || product.contains(&term) { vec![term] } else { product }
    };
    own.node_affinity =
        std::mem::take(&mut own.node_affinity).into_iter().flat_map(narrow).collect();
    Ok(())
}
