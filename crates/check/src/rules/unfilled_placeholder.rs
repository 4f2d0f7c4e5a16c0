use kfpod_driver::placeholder::leaked_channel;
use kfpod_driver::{Code, Severity};
use kfpod_pipeline::Problem;
use kfpod_pipeline::violation::Placeholder;

use crate::python;
use crate::rule::{Definition, Detect, Explanation};

pub(super) static RULE: Definition = Definition {
    name: "unfilled-placeholder",
    severity: Severity::Warning,
    summary: "KFP does not fill in a placeholder where it stands, or replaces too much.",
    why: "Placeholders stay as text in variables and in a config's strings. In an image or a resource, an input replaces\n\
          the whole string, and not just its placeholder.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline():
    train().set_env_variable("RUN", dsl.PIPELINE_JOB_ID_PLACEHOLDER)
"#,
    good: r#"
@dsl.pipeline
def pipeline():
    train(data=dsl.PIPELINE_JOB_ID_PLACEHOLDER)
"#,
    detect: Detect::Violation,
};

/// A placeholder that gets its value refused is not this rule's, though the words are the same.
pub(super) fn explain(kind: &Placeholder, problem: &Problem) -> Explanation {
    let release = problem.release.unwrap_or_default();
    let unfilled = |message| (Code::UnfilledPlaceholder, message);
    let stays = |text, reason: &str| unfilled(format!("{{{{{text}}}}} stays as text: {reason}"));
    let reaches = |text, reason: &str| {
        unfilled(format!("{{{{{text}}}}} reaches the container as text, since {reason}"))
    };
    let (code, message) = match kind {
        Placeholder::Leaked(token) => (
            Code::LeakedChannel,
            format!("the value {}", leaked_channel(token).unwrap_or_default()),
        ),
        Placeholder::InField(text) => {
            unfilled(format!("KFP fills in no placeholder here, so {{{{{text}}}}} stays as text"))
        }
        Placeholder::NotWholeArgument(text) => {
            stays(text, "KFP fills it in only where it is a task's whole argument")
        }
        Placeholder::NotInRelease(text) => {
            stays(text, &format!("KFP {release} does not fill it in"))
        }
        Placeholder::InCommand(text) => reaches(text, "KFP does not fill it in there"),
        Placeholder::NoSuchInput(text, name) => {
            reaches(text, &format!("the task has no input {name:?}"))
        }
        Placeholder::NoSuchFile(text) => reaches(text, "the task has no such artifact or output"),
        Placeholder::Macro(text) => {
            return RULE.says(format!("{text} stays as text"), "from KFP 2.16.0, give `[[RunUUID]]` or `[[CurrentTime]]` in a value of the run, and not in a default; or compute the value in a component");
        }
        Placeholder::InImporterMetadata => unfilled(
            "an importer fills in no placeholder, so its metadata holds this as text".to_owned(),
        ),
        Placeholder::InSetting(code, reason) => {
            let refused = problem.stage.map_or("", |_| "Kubernetes refuses this, since ");
            let token = if *code == Code::LeakedChannel { "value" } else { "placeholder" };
            (*code, format!("{refused}the {token} {reason}"))
        }
        Placeholder::ReplacesText(input) => {
            let (field, source) = (
                problem.path.fields().last().unwrap_or_default(),
                python::source_of(&problem.path),
            );
            return RULE.says(
                format!("KFP replaces the whole of {field} by the input {}, and loses the text around it", python::input_name(input).escape_debug()),
                format!("give {source} an input that holds the whole value"),
            );
        }
    };
    let rule = match problem.stage {
        Some(_) if super::invalid_resources::is_resource(problem) => {
            &super::invalid_resources::RULE
        }
        Some(_) => &super::invalid_setting::RULE,
        None if code == Code::LeakedChannel => &super::leaked_channel::RULE,
        None => &RULE,
    };
    let help = match kind {
        Placeholder::InCommand(_) => "give the component an input for this value; a placeholder for the run's name or id works as the whole argument of that".into(),
        Placeholder::NotInRelease(_) => "in place of the placeholder, use an input of the pipeline that each run sets".into(),
        Placeholder::NotWholeArgument(_) => "pass the placeholder alone to a component, which builds the text and uses or returns it".into(),
        Placeholder::NoSuchInput(..) | Placeholder::NoSuchFile(_) => "correct the name in the placeholder, or declare that name in the component".into(),
        _ => python::fix_for(code, problem),
    };
    rule.says(message, help)
}
