//! KFP's API server reads the file, and refuses what does not fit its own schema.

use kfpod_document::Node;
use kfpod_spec::{Spec, dag_of, paths};
use kfpod_stock::{Feature, Release};
use kfpod_types::ml_pipelines::parameter_type::ParameterTypeEnum as Type;
use kfpod_types::ml_pipelines::pipeline_task_spec::retry_policy::Policy;
use kfpod_types::{FieldPath, Segment};

use crate::compose::passthrough::Group;
use crate::violation::{InvalidFile, TooLarge, Unsupported};
use crate::{Problem, Stage, Violation};

const MAX_BYTES: usize = 32 << 20;

/// Returns whether KFP keeps the platform spec, which holds every Kubernetes setting.
pub(super) fn read(pipeline: &Spec, release: Release, problems: &mut Vec<Problem>) -> bool {
    check_file(pipeline, problems);
    check_scalars(pipeline, problems);
    for unknown in pipeline.unknown_fields() {
        let stage = match unknown.path.fields().next() {
            Some("platforms") => continue,
            Some("deploymentSpec") => None,
            _ => Some(Stage::Upload),
        };
        problems.push(Problem::at(
            stage,
            Unsupported::Unknown(unknown.message.clone()),
            unknown.path.clone(),
        ));
    }
    for (path, feature) in
        newer_fields(pipeline).into_iter().filter(|(_, feature)| !release.has(*feature))
    {
        problems.push(
            Problem::failure(Stage::Upload, Unsupported::InFile, path).due_to(release, feature),
        );
    }
    read_platform_spec(pipeline, release, problems)
}

fn check_file(pipeline: &Spec, problems: &mut Vec<Problem>) {
    let mut refuse = |violation: Violation, path| {
        problems.push(Problem::failure(Stage::Upload, violation, path))
    };
    let top = |field: &'static str| FieldPath::default().field(field);
    let version = pipeline.schema_version();
    if version != "2.1.0" {
        refuse(InvalidFile::SchemaVersion(version.to_owned()).into(), top("schemaVersion"));
    }
    let name = pipeline.name();
    let is_valid = name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
    if !is_valid || name.is_empty() || name.starts_with('-') || name.len() > 128 {
        refuse(InvalidFile::Name(name.to_owned()).into(), top("pipelineInfo").field("name"));
    }
    let bytes = pipeline.text().map_or(0, |text| text.as_str().len());
    if bytes > MAX_BYTES {
        refuse(TooLarge::Upload(bytes, MAX_BYTES).into(), FieldPath::default());
    }
    if let Some((members, read)) = pipeline.archive() {
        let of_kfp = members.iter().position(|member| member == "pipeline.yaml").unwrap_or(0);
        let name = members.get(of_kfp).map_or("", String::as_str);
        if of_kfp != *read || !(name.ends_with(".yaml") || name.ends_with(".yml")) {
            refuse(InvalidFile::ArchiveMember(name.to_owned()).into(), FieldPath::default());
        }
    }
}

/// KFP reads YAML without its schema, so an unquoted number stays a number.
fn check_scalars(pipeline: &Spec, problems: &mut Vec<Problem>) {
    let Some(file) = pipeline.text() else { return };
    let is_unquoted = |node: &Node| {
        !file
            .as_str()
            .get(node.span().start..)
            .is_some_and(|rest| rest.starts_with(['"', '\'', '|', '>']))
    };
    let misread = |node: Option<&Node>, text: &str| {
        node.filter(|node| is_number_to_go(text) && node.to_json().is_string() && is_unquoted(node))
            .map(|_| text.to_owned())
    };
    let parts = [FieldPath::default(), FieldPath::default().field("platforms")];
    let strings = parts.iter().flat_map(|part| pipeline.find_scalars(part, misread));
    let numbers = pipeline
        .non_strings()
        .iter()
        .filter_map(|path| Some((path.clone(), pipeline.find(path)?.as_text()?.to_owned())));
    for (path, text) in strings.chain(numbers) {
        let is_any_value = path
            .fields()
            .any(|field| matches!(field, "constant" | "defaultValue" | "literals" | "metadata"));
        // These two parts are typed only when a run is created.
        let stage = if matches!(path.fields().next(), Some("platforms" | "deploymentSpec")) {
            Stage::Compile
        } else {
            Stage::Upload
        };
        problems.push(Problem::at(
            (!is_any_value).then_some(stage),
            InvalidFile::UnquotedNumber(text),
            path,
        ));
    }
}

/// Go's YAML has numbers that PyYAML takes for strings, such as `12e03` and `08`.
fn is_number_to_go(text: &str) -> bool {
    let is_numeric = |byte: u8| byte.is_ascii_digit() || b"+-._eE".contains(&byte);
    text.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first))
        && text.bytes().all(is_numeric)
        && text.replace('_', "").parse::<f64>().is_ok_and(f64::is_finite)
}

/// The fields and values of the pipeline spec that came after 2.0.0.
fn newer_fields(pipeline: &Spec) -> Vec<(FieldPath, Feature)> {
    let mut found = Vec::new();
    for (name, component) in pipeline.components() {
        let field = |field: &'static str| paths::component(name).field(field);
        if !component.single_platform_specs.is_empty() {
            found.push((field("singlePlatformSpecs"), Feature::PipelineConfig));
        }
        let passthroughs = &component.task_config_passthroughs;
        if !passthroughs.is_empty() {
            let has_claims = passthroughs
                .iter()
                .any(|passthrough| passthrough.field() == Group::KubernetesResourceClaims);
            found.push((
                field("taskConfigPassthroughs"),
                if has_claims { Feature::ResourceClaims } else { Feature::Passthrough },
            ));
        }
        for (key, input) in component.input_definitions.iter().flat_map(|inputs| &inputs.parameters)
        {
            if input.declared_type() == Type::TaskConfig && passthroughs.is_empty() {
                found.push((paths::input(name, key).field("parameterType"), Feature::Passthrough));
            }
            if !input.literals.is_empty() {
                found.push((paths::input(name, key).field("literals"), Feature::Literals));
            }
        }
        for (key, task) in dag_of(component).iter().flat_map(|dag| &dag.tasks) {
            if task.caching_options.as_ref().is_some_and(|options| !options.cache_key.is_empty()) {
                found.push((
                    paths::task(name, key).field("cachingOptions").field("cacheKey"),
                    Feature::CacheKeyField,
                ));
            }
            if task.retry_policy.is_some_and(|retries| retries.policy() != Policy::Unspecified) {
                found.push((
                    paths::task(name, key).field("retryPolicy").field("policy"),
                    Feature::RetryPolicyField,
                ));
            }
        }
    }
    found
}

fn read_platform_spec(pipeline: &Spec, release: Release, problems: &mut Vec<Problem>) -> bool {
    let (config, reported) = (paths::kubernetes().field("pipelineConfig"), problems.len());
    let mut lacks = |path: FieldPath, feature: Option<Feature>| {
        let violation = Unsupported::InPlatformSpec(feature.is_some());
        problems.push(Problem::loss(violation, path).due_to(release, feature));
    };
    let mut without_effect = Vec::new();
    let fields = pipeline.find(&config).map(|node| node.entries().into_iter().flatten());
    match fields {
        Some(_) if !release.has(Feature::PipelineConfig) => {
            lacks(config.clone(), Some(Feature::PipelineConfig))
        }
        fields => {
            for (key, _) in fields.into_iter().flatten() {
                let (path, Some(feature)) =
                    (config.clone().field(key.to_owned()), pipeline_config_feature(key))
                else {
                    continue;
                };
                if !release.has(feature) {
                    lacks(path, Some(feature));
                } else if matches!(feature, Feature::LockFields | Feature::ResourceTtlField) {
                    without_effect.push(Problem::loss(Unsupported::WithoutEffect, path));
                }
            }
        }
    }
    for unknown in pipeline.unknown_fields() {
        let was_known = match unknown.path.segments().strip_prefix(config.segments()) {
            Some([Segment::Field(key)]) => pipeline_config_feature(key).is_some(),
            _ => false,
        };
        if unknown.path.fields().next() == Some("platforms")
            && paths::config_label(&unknown.path).is_none()
            && !was_known
        {
            lacks(unknown.path.clone(), None);
        }
    }
    let is_kept = problems.len() == reported;
    problems.append(&mut without_effect);
    is_kept
}

fn pipeline_config_feature(key: &str) -> Option<Feature> {
    Some(match key.replace('_', "").to_ascii_lowercase().as_str() {
        "semaphorekey" | "mutexname" => Feature::LockFields,
        "resourcettl" => Feature::ResourceTtlField,
        "workspace" => Feature::Workspace,
        "activedeadlineseconds"
        | "resourcettloncompletion"
        | "resourcettlonsuccess"
        | "resourcettlonfailure" => Feature::PipelineDeadline,
        _ => return None,
    })
}
