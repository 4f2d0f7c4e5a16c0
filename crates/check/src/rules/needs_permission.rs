use kfpod_driver::Severity;
use kfpod_pipeline::Pipeline;
use kfpod_policy::annotation::{self, EXTRAS_KEY};
use kfpod_spec::paths;

use crate::rule::{Definition, Detect, Hit};

pub(super) static RULE: Definition = Definition {
    name: "needs-permission",
    severity: Severity::Note,
    summary: "A task asks for extras, which the webhook denies unless its operator allows them.",
    why: "The operator names each field in `kfpod webhook --allow`, and no file tells what they chose. `--cluster` finds\n\
          out. Where the site policy sets the value, the task need not ask.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline():
    kfpod.set_runtime_class(train(), "nvidia")
"#,
    good: r#"
@dsl.pipeline
def pipeline():
    train()

# With site.yaml: rules: [{name: gpu, extras: {runtimeClassName: nvidia}}]
"#,
    detect: Detect::File(find),
};

fn find(pipeline: &Pipeline) -> Vec<Hit> {
    let mut seen = std::collections::HashSet::new();
    let hits = pipeline.configs().iter().filter_map(|(label, config)| {
        let (extras, _) =
            annotation::decode_extras(config.pod_metadata.as_ref()?.annotations.get(EXTRAS_KEY)?)
                .ok()?;
        let asked = kfpod_policy::extras::fields(&extras).into_iter().filter(|(_, is_set)| *is_set);
        let names = asked.map(|(name, _)| format!("extras.{name}")).collect::<Vec<_>>().join(",");
        (!names.is_empty() && seen.insert(names.clone())).then(|| Hit {
            path: paths::config(label).field("podMetadata").field("annotations").key(EXTRAS_KEY),
            origin: None,
            message: format!("the webhook denies the pod unless its operator allows {names}"),
            help: format!(
                "ask for `kfpod webhook --allow default,{names}` and try it with `--cluster`, or for a site policy that sets the value"
            )
            .into(),
        })
    });
    hits.collect()
}
