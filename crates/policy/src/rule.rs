//! One rule, checked and ready for any number of pods.

use std::cell::Cell;

use kfpod_document::Fault;
use kfpod_driver::k8s_openapi::api::core::v1::PodTemplateSpec;
use kfpod_driver::{Applied, Code, Settings, Severity};
use kfpod_k8s::validate;
use kfpod_stock::{Release, Role};
use kfpod_types::FieldPath;
use kfpod_types::kfpod::v1::site_policy;

use crate::annotation::{self, WorkflowValues};
use crate::conditions::Conditions;
use crate::extras::{self, Merge};
use crate::mirror::{Mirror, Mirrors};
use crate::selector::{Answer, NO_NAMESPACE, Selector};
use crate::{Context, InputField, Kind, Outcome, Violation, record, top};

#[derive(Debug)]
pub(crate) struct Rule {
    pub(crate) written: site_policy::Rule,
    pub(crate) field: FieldPath,
    pub(crate) severity: Severity,
    pub(crate) conditions: Conditions,
    pub(crate) mirrors: Vec<Mirror>,
    selector: Selector,
    exception: Option<Selector>,
    /// Its `set`, unless that names one of the workflow's variables.
    settings: Option<Box<Settings>>,
}

/// What the rules for one pod share while they add their settings.
pub(crate) struct PodState<'a> {
    /// Whether somebody chose the pod's account.
    pub(crate) has_own_account: bool,
    /// The resources for which the main container came with a limit.
    pub(crate) own_limits: Vec<String>,
    pub(crate) mirrors: &'a Mirrors<'a>,
}

impl Rule {
    pub(crate) fn read(index: usize, written: site_policy::Rule, faults: &mut Vec<Fault>) -> Self {
        let field = top("rules").index(index);
        let at = |name: &'static str| field.clone().field(name);
        let mut fault =
            |at, message: &dyn ToString| faults.push(Fault::new(message.to_string()).under(at));
        if written.name.is_empty() {
            fault(field.clone(), &"needs a name");
        } else if validate::label_value(&written.name).is_err() {
            let help = "use at most 63 letters, digits, '-', '_' and '.', with a letter or digit at each end";
            fault(at("name"), &format!("{:?} is no name for a rule: {help}", written.name));
        }
        let severity = match written.severity.as_str() {
            "" | "error" => Severity::Error,
            "warning" => Severity::Warning,
            other => {
                fault(at("severity"), &format!("{other:?} is not one of error, warning"));
                Severity::Error
            }
        };
        let mut selector =
            Selector::read(&written.r#match.clone().unwrap_or_default(), &at("match"), faults);
        if selector.roles.is_empty() {
            selector.roles.push(Role::Task);
        }
        let exception = written.except.as_ref().filter(|except| **except != Default::default());
        let exception = exception.map(|except| {
            let mut exception = Selector::read(except, &at("except"), faults);
            exception.is_exception = true;
            if faults.is_empty() && exception.covers(&selector) {
                let message =
                    "leaves out every pod that the rule is for; narrow it, or remove the rule";
                faults.push(Fault::new(message).under(at("except")));
            }
            exception
        });
        faults.extend(
            written.extras.iter().flat_map(extras::faults).map(|fault| fault.under(at("extras"))),
        );
        let settings = read_settings(&written, &at("set"), faults);
        let conditions = Conditions::read(&written, &field, faults);
        let is_for_tasks = selector.roles.contains(&Role::Task)
            && !exception.as_ref().is_some_and(|exception: &Selector| {
                let mut of_tasks = selector.clone();
                of_tasks.roles = vec![Role::Task];
                exception.covers(&of_tasks)
            });
        if conditions.binds_authors() && !is_for_tasks && faults.is_empty() {
            let message = "is for no task, and forbid, allow and max check only a task's pod; add the role task, or remove them";
            faults.push(Fault::new(message).under(field.clone()));
        }
        let mirrors = Mirror::read(&written, &field, faults);
        let rule =
            Self { written, field, severity, conditions, mirrors, selector, exception, settings };
        if !rule.has_settings() && rule.conditions.is_empty() && faults.is_empty() {
            let message =
                "does nothing: give it set, extras, mirror, require, forbid, allow or max";
            faults.push(Fault::new(message).under(rule.field.clone()));
        }
        rule
    }

    pub(crate) fn has_settings(&self) -> bool {
        self.written.set.is_some() || self.written.extras.is_some() || !self.mirrors.is_empty()
    }

    pub(crate) fn is_for(
        &self,
        pod: &PodTemplateSpec,
        role: Role,
        context: &dyn Context,
    ) -> Answer {
        let matches = self.selector.holds(pod, role, context);
        let exception = self.exception.as_ref().filter(|_| matches != Answer::No);
        match exception.map(|exception| exception.holds(pod, role, context)) {
            None | Some(Answer::No | NO_NAMESPACE) => matches,
            Some(Answer::Yes) => Answer::No,
            Some(unknown) => matches.min(unknown),
        }
    }

    /// What to say when it is not known whether the rule is for a pod. Unlike a value of the run,
    /// the namespace could have been given, so that is a warning.
    pub(crate) fn left_out(&self, cause: &str, context: &dyn Context) -> Violation {
        let (severity, cause) = match NO_NAMESPACE {
            Answer::Unknown(cause)
                if self.selector.needs_namespace() && context.namespace().is_none() =>
            {
                (Severity::Warning, cause)
            }
            _ => (Severity::Note, cause),
        };
        let kind = if self.has_settings() { Kind::LeftOut } else { Kind::Unchecked };
        let message = format!("the rule is left out, because it depends on {cause}");
        Violation { severity, ..self.violation(kind, FieldPath::default(), &top("name"), message) }
    }

    /// The warning for a task that the rule is not for, if only its labels lift the rule's conditions.
    pub(crate) fn claimed_exception(
        &self,
        pod: &PodTemplateSpec,
        context: &dyn Context,
    ) -> Option<Violation> {
        let key = self.exception.as_ref()?.label_keys().next()?;
        let is_lifted = !self.conditions.is_empty()
            && self.selector.holds(pod, Role::Task, context) != Answer::No;
        is_lifted.then(|| {
            let message = format!("the task is exempt from the rule through its label {key:?}, which any author can set");
            let field = top("metadata").field("labels").key(key);
            self.violation(Kind::ClaimedException, field, &top("except").field("labels"), message)
        })
    }

    /// Adds `set` and `extras` to the pod.
    pub(crate) fn add_settings(
        &self,
        (pod, role): (&mut PodTemplateSpec, Role),
        state: &mut PodState,
        context: &dyn Context,
        outcome: &mut Outcome,
    ) {
        let overrides = self.written.r#override;
        let source = |part: &'static str, field: &FieldPath| {
            InputField::Policy(self.field.clone().field(part).join(field))
        };
        if let Some(config) = &self.written.set {
            let values = WorkflowValues(|variable: &str| context.workflow_value(variable));
            // The rule's own init containers are mirrored first, so that a second pass finds them equal.
            let mut settings = match self.settings.as_deref() {
                Some(settings)
                    if config.init_containers.is_empty() || state.mirrors.0.is_empty() =>
                {
                    settings.clone()
                }
                _ => {
                    let mut config = config.clone();
                    for container in &mut config.init_containers {
                        if let Some((copy, _)) = state.mirrors.find(&container.image) {
                            container.image = copy;
                        }
                    }
                    Settings::resolve(config, &values)
                }
            };
            let mut defaults =
                if role == Role::Task { context.defaults() } else { Default::default() };
            if overrides {
                settings.clear_values_in(pod, &mut defaults);
            } else {
                settings.keep_values_of(pod, &defaults);
            }
            let Applied { diagnostics, origins, .. } = settings.apply_with_origins(pod, &defaults);
            outcome
                .origins
                .extend(origins.into_iter().map(|(to, from)| (to, source("set", &from))));
            for error in
                diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error)
            {
                let message = format!("the rule's settings cannot go into this pod: {error}");
                let violation = self.violation(
                    Kind::Setting,
                    FieldPath::default(),
                    &top("set").join(&error.path),
                    message,
                );
                outcome.violations.push(violation);
            }
        }
        if let (Some(extras), Some(spec)) = (&self.written.extras, &mut pod.spec) {
            let unknown_amounts = context.unknown_amounts();
            let written = Merge {
                extras,
                overrides,
                has_own_account: state.has_own_account,
                own_limits: &state.own_limits,
                unknown_amounts,
            }
            .into_pod(spec);
            outcome
                .origins
                .extend(written.into_iter().map(|(to, from)| (to, source("extras", &from))));
            state.has_own_account |= !extras.service_account_name.is_empty();
        }
    }

    /// `field` is in the pod, and `part` in this rule.
    pub(crate) fn violation(
        &self,
        kind: Kind,
        field: FieldPath,
        part: &FieldPath,
        mut message: String,
    ) -> Violation {
        let severity = match kind {
            Kind::Broken => self.severity,
            Kind::Setting | Kind::NoAllowList => Severity::Error,
            Kind::ClaimedException => Severity::Warning,
            Kind::Unchecked | Kind::LeftOut => Severity::Note,
        };
        // A block scalar ends in a line break.
        let own: Vec<&str> = self.written.message.split_whitespace().collect();
        if matches!(kind, Kind::Broken | Kind::Setting) && !own.is_empty() {
            message = format!("{message}. {}", own.join(" "));
        }
        let (rule, source) =
            (Some(self.written.name.clone()), InputField::Policy(self.field.clone().join(part)));
        Violation { kind, rule, severity, field, source, message }
    }
}

/// The pod on which a rule is tried, with no task's settings in it.
pub(crate) fn bare_pod() -> PodTemplateSpec {
    kfpod_stock::pod::task_pod(Release::default(), "run", false)
}

/// A setting that could have no effect is a fault too.
fn read_settings(
    rule: &site_policy::Rule,
    at: &FieldPath,
    faults: &mut Vec<Fault>,
) -> Option<Box<Settings>> {
    let config = rule.set.as_ref()?;
    let has_variables = Cell::new(false);
    let values = WorkflowValues(|variable: &str| {
        has_variables.set(true);
        ().workflow_value(variable)
    });
    let settings = Settings::resolve(config.clone(), &values);
    let diagnostics =
        settings.clone().apply_with_origins(&mut bare_pod(), &Default::default()).diagnostics;
    for diagnostic in diagnostics {
        let message = match diagnostic.code {
            Code::BadReference => "a policy can name no value of a run, but for {{workflow.name}}, {{workflow.uid}} and {{workflow.namespace}}".to_owned(),
            Code::Ineffective | Code::Superseded | Code::UnfilledPlaceholder | Code::LeakedChannel => diagnostic.message,
            _ if diagnostic.severity == Severity::Error => diagnostic.message,
            _ => continue,
        };
        faults.push(Fault::new(message).under(at.clone().join(&diagnostic.path)));
    }
    for key in [annotation::KEY, annotation::EXTRAS_KEY, record::KEY] {
        if config
            .pod_metadata
            .as_ref()
            .is_some_and(|metadata| metadata.annotations.contains_key(key))
        {
            let field = at.clone().field("podMetadata").field("annotations").key(key);
            faults.push(
                Fault::new("is kfpod's own annotation; write its settings into the rule")
                    .under(field),
            );
        }
    }
    (!has_variables.get()).then(|| Box::new(settings))
}
