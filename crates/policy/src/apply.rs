//! Applies the author's extras, and then the policy, to one pod.

use std::cell::OnceCell;

use kfpod_driver::Severity;
use kfpod_driver::k8s_openapi::api::core::v1::{Container, PersistentVolumeClaim, PodTemplateSpec};
use kfpod_stock::{Role, own};
use kfpod_types::FieldPath;
use kfpod_types::kfpod::v1::PodExtras;
use kfpod_types::kfpod::v1::pod_extras::mount;

use crate::annotation::{self, EXTRAS_KEY};
use crate::extras::{self, Merge};
use crate::mirror::Mirrors;
use crate::owners::Owners;
use crate::record::Record;
use crate::rule::{PodState, Rule, bare_pod};
use crate::selector::Answer;
use crate::uses::{self, List, Use};
use crate::{
    Context, InputField, Kind, Outcome, SitePolicy, Violation, amounts, containers_of, main_of,
    max, top,
};

impl SitePolicy {
    /// Gives the pod the extras in its annotation `kfpod/extras` and the settings of its rules, and
    /// checks their conditions. Doing it again changes nothing, and finds no new error.
    ///
    /// Whether the author may ask for those extras at all is for the caller to decide.
    pub fn apply(&self, pod: &mut PodTemplateSpec, role: Role, context: &dyn Context) -> Outcome {
        let mut outcome = Outcome::default();
        let record = (!self.rules().is_empty())
            .then(|| Record::take(pod))
            .flatten()
            .map(|record| (record, pod.clone()));
        let asked =
            if role == Role::Task { add_extras(pod, &mut outcome) } else { PodExtras::default() };
        if self.rules().is_empty() {
            check_allow_lists(&asked, &[], &mut outcome);
            return outcome;
        }
        if let Some((record, received)) = record {
            let (mut restored, mut outcome) = (pod.clone(), outcome.clone());
            record.restore(&mut restored);
            self.apply_rules((&mut restored, role), &asked, context, &mut outcome);
            if record.explains(&received, &restored) {
                *pod = restored;
                return outcome;
            }
        }
        self.apply_rules((pod, role), &asked, context, &mut outcome);
        outcome
    }

    /// Checks a claim that a run makes against `forbid` and `allow`. It has no image, label or
    /// resource for a rule to match on. The violations' fields are the claim's.
    pub fn check_claim(
        &self,
        claim: &PersistentVolumeClaim,
        context: &dyn Context,
    ) -> Vec<Violation> {
        let uses = claim
            .spec
            .as_ref()
            .map(|spec| uses::of_claim(Some(&claim.metadata), spec))
            .unwrap_or_default();
        let (pod, mut violations) = (bare_pod(), Vec::new());
        for rule in self.rules() {
            let mut broken = uses.iter().filter_map(|used| rule.check_use(used, context));
            match rule.is_for(&pod, Role::Task, context) {
                Answer::No => {}
                Answer::Yes => violations.extend(broken),
                Answer::Unknown(cause) => {
                    violations.extend(broken.next().map(|_| rule.left_out(cause, context)))
                }
            }
        }
        violations
    }

    fn apply_rules(
        &self,
        (pod, role): (&mut PodTemplateSpec, Role),
        asked: &PodExtras,
        context: &dyn Context,
        outcome: &mut Outcome,
    ) {
        let answers: Vec<Answer> =
            self.rules().iter().map(|rule| rule.is_for(pod, role, context)).collect();
        let (mut chosen, mut undecided) = (Vec::new(), Vec::new());
        for (index, (rule, answer)) in self.rules().iter().zip(&answers).enumerate() {
            match answer {
                Answer::No if role == Role::Task => {
                    outcome.violations.extend(rule.claimed_exception(pod, context))
                }
                Answer::No => {}
                Answer::Yes => {
                    chosen.push(rule);
                    outcome.rules.push(index);
                }
                Answer::Unknown(cause) => {
                    undecided.push(rule);
                    outcome.violations.push(rule.left_out(cause, context));
                }
            }
        }

        let account = pod.spec.as_ref().and_then(|spec| spec.service_account_name.as_deref());
        let has_own_account = !asked.service_account_name.is_empty()
            || account.is_some_and(|name| !own::is_service_account(name));
        let before = Record::of(pod);
        let mirrors = Mirrors(chosen.iter().flat_map(|rule| &rule.mirrors).collect());
        mirrors.apply(pod, context, outcome);
        if role == Role::Task {
            check_allow_lists(asked, &[chosen.as_slice(), &undecided].concat(), outcome);
            check_authors_part(
                &self.owners(&mirrors),
                pod,
                &chosen,
                has_own_account,
                context,
                outcome,
            );
        }
        let limits = main_of(pod).and_then(|(_, main)| amounts::of(main, amounts::LIMITS));
        let own_limits = limits.iter().flat_map(|limits| limits.keys().cloned()).collect();
        let mut state = PodState { has_own_account, own_limits, mirrors: &mirrors };
        chosen.iter().for_each(|rule| rule.add_settings((pod, role), &mut state, context, outcome));
        let subject =
            if role == Role::Task { "the pod".to_owned() } else { format!("KFP's {role} pod") };
        for rule in &chosen {
            outcome.violations.extend(rule.check_required((pod, &subject), &undecided, context));
        }
        if !self.rules().iter().map(|rule| rule.is_for(pod, role, context)).eq(answers) {
            before.write_changes(pod);
        }
    }
}

/// Returns the extras that it added.
fn add_extras(pod: &mut PodTemplateSpec, outcome: &mut Outcome) -> PodExtras {
    let annotations = pod.metadata.as_ref().and_then(|metadata| metadata.annotations.as_ref());
    let (Some(encoded), Some(spec)) =
        (annotations.and_then(|all| all.get(EXTRAS_KEY)), &mut pod.spec)
    else {
        return PodExtras::default();
    };
    let mut report = |severity, field, message| {
        outcome.violations.push(of_extras(Kind::Setting, severity, field, message))
    };
    let (extras, has_unknown_fields) =
        annotation::decode_extras(encoded).unwrap_or_else(|reason| {
            report(Severity::Error, FieldPath::default(), reason);
            Default::default()
        });
    if has_unknown_fields {
        let message = "has fields that this kfpod does not know, which are left out";
        report(Severity::Warning, FieldPath::default(), message.to_owned());
    }
    let faults = extras::faults(&extras);
    if !faults.is_empty() {
        faults.into_iter().for_each(|fault| {
            report(Severity::Error, fault.path.clone(), format!("is refused: {fault}"))
        });
        return PodExtras::default();
    }
    let written = Merge {
        extras: &extras,
        overrides: true,
        has_own_account: false,
        own_limits: &[],
        unknown_amounts: &[],
    }
    .into_pod(spec);
    outcome.origins.extend(written.into_iter().map(|(to, from)| (to, InputField::Extras(from))));
    extras
}

/// `message` finishes the sentence "the annotation …".
fn of_extras(kind: Kind, severity: Severity, field: FieldPath, message: String) -> Violation {
    let message = format!("the annotation {EXTRAS_KEY} {message}");
    Violation {
        kind,
        rule: None,
        severity,
        field: FieldPath::default(),
        source: InputField::Extras(field),
        message,
    }
}

/// An account or a host path can give an author the whole cluster, so each needs a list that denies the rest.
fn check_allow_lists(asked: &PodExtras, rules: &[&Rule], outcome: &mut Outcome) {
    let has_host_path =
        asked.mounts.iter().any(|mount| matches!(mount.source, Some(mount::Source::HostPath(_))));
    for (list, field, is_asked) in [
        (List::ServiceAccounts, "serviceAccountName", !asked.service_account_name.is_empty()),
        (List::HostPaths, "mounts", has_host_path),
    ] {
        let has_list =
            |rule: &&Rule| rule.severity == Severity::Error && rule.conditions.has_allow_list(list);
        if is_asked && !rules.iter().any(has_list) {
            let (list, noun, _) = list.describe();
            let message = format!(
                "asks for a {noun}, which needs a rule of the site policy with allow.{list} and the severity error"
            );
            outcome.violations.push(of_extras(
                Kind::NoAllowList,
                Severity::Error,
                top(field),
                message,
            ));
        }
    }
}

/// What the policy would add anyway is not the author's. So a pod passes again once it has been
/// changed, and so does a pipeline into which `set` wrote the policy.
fn check_authors_part(
    owners: &Owners,
    pod: &PodTemplateSpec,
    rules: &[&Rule],
    has_own_account: bool,
    context: &dyn Context,
    outcome: &mut Outcome,
) {
    let (additions, of_policy) = (OnceCell::new(), OnceCell::new());
    let additions = || {
        let with_settings = rules.iter().filter(|rule| rule.has_settings());
        additions.get_or_init(|| {
            Vec::from_iter(with_settings.map(|rule| added_by(rule, owners.mirrors, context)))
        })
    };
    let is_of_policy = |used: &Use| {
        let uses_of =
            |(pod, has_account): &(PodTemplateSpec, bool)| uses::of(owners, pod, *has_account, &());
        let all: &Vec<Use> =
            of_policy.get_or_init(|| additions().iter().flat_map(uses_of).collect());
        all.iter().any(|other| used.is_within(other))
    };
    let is_policys_container = |container: &Container| {
        let specs = additions().iter().flat_map(|(pod, _)| &pod.spec);
        specs.flat_map(containers_of).any(|(_, _, added)| {
            (&added.name, &added.image, &added.command, &added.args)
                == (&container.name, &container.image, &container.command, &container.args)
                && amounts::are_equal(added, container)
        })
    };
    let is_policys_amount = |resource: &str, amount: &str| {
        let resources =
            rules.iter().filter_map(|rule| rule.written.extras.as_ref()?.resources.as_ref());
        let mut all = resources
            .flat_map(|own| [&own.limits, &own.requests])
            .filter_map(|list| list.get(resource));
        all.any(|own| amounts::parse(own) == amounts::parse(amount))
    };
    let has_lists = rules.iter().any(|rule| rule.conditions.has_lists());
    let uses = if has_lists { uses::of(owners, pod, has_own_account, context) } else { Vec::new() };
    let keep_authors = |container: &Container, kept: &mut Container| {
        let Some(resources) = &mut kept.resources else { return };
        if container.name == kfpod_driver::MAIN {
            for list in [&mut resources.limits, &mut resources.requests].into_iter().flatten() {
                list.retain(|resource, amount| !is_policys_amount(resource, &amount.0));
            }
        } else if !owners.is_authors(container, pod, context) || is_policys_container(container) {
            kept.resources = None;
        }
    };
    let authors_amounts = OnceCell::new();
    for rule in rules {
        let mut reported = std::collections::HashSet::new();
        for used in &uses {
            let violation = rule.check_use(used, context).filter(|_| !is_of_policy(used));
            outcome
                .violations
                .extend(violation.filter(|violation| reported.insert(violation.message.clone())));
        }
        if !rule.conditions.max.is_empty() {
            let authors = authors_amounts.get_or_init(|| max::amounts_in(pod, keep_authors));
            outcome.violations.extend(rule.check_max(authors, context));
        }
    }
}

/// A pod with only the rule's settings, and whether they name an account.
fn added_by(rule: &Rule, mirrors: &Mirrors, context: &dyn Context) -> (PodTemplateSpec, bool) {
    let mut pod = bare_pod();
    let mut state = PodState { has_own_account: false, own_limits: Vec::new(), mirrors };
    rule.add_settings((&mut pod, Role::Task), &mut state, context, &mut Outcome::default());
    (pod, state.has_own_account)
}
