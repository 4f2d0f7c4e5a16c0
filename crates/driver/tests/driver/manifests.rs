//! Finding the pod and its container in a manifest.

use crate::support::{cases, config};

cases! {
    main_before_the_first:
        config("{imagePullPolicy: Never}")
        .manifest("containers: [{name: wait}, {name: main}]")
        .gives("containers: [{name: wait}, {name: main, imagePullPolicy: Never}]");

    else_the_first:
        config("{imagePullPolicy: Never}")
        .manifest("containers: [{name: a}, {name: b}]")
        .gives("containers: [{name: a, imagePullPolicy: Never}, {name: b}]");

    a_workflow_beside_a_pod_is_told:
        config("{imagePullPolicy: Never}")
        .manifest("[{containers: [{name: a}]},
            {kind: Workflow, metadata: {name: run}, spec: {templates: [{dag: {}}, {script: {image: b}}]}}]")
        .says("warning InvalidPod [1].spec.templates[1].script", r#"Workflow "run""#)
        .gives("[{containers: [{name: a, imagePullPolicy: Never}]},
            {kind: Workflow, metadata: {name: run}, spec: {templates: [{dag: {}}, {script: {image: b}}]}}]");

    a_missing_container:
        config("{}")
        .options(|options| options.container = Some("other".into()))
        .says("error InvalidPod spec.containers", r#""other""#)
        .fails();

    unknown_fields_survive:
        config("{tolerations: [{key: b}], imagePullPolicy: Never}")
        .spec("future: 1, tolerations: [{key: a, future: 2}]")
        .main("future: 3")
        .sets("tolerations: [{key: a, future: 2}, {key: b}]", "imagePullPolicy: Never");

    a_stream_with_a_list_and_a_workload:
        config("{activeDeadlineSeconds: 5}")
        .manifest("[{kind: Service}, {kind: List, items: [{kind: CronJob,
             spec: {jobTemplate: {spec: {template: {spec: {containers: [{name: a}]}}}}}}]}]")
        .gives("[{kind: Service}, {kind: List, items: [{kind: CronJob,
             spec: {jobTemplate: {spec: {template: {spec: {activeDeadlineSeconds: 5,
             containers: [{name: a}]}}}}}}]}]");

    one_refusal_stops_the_whole_stream:
        config("{activeDeadlineSeconds: 5}")
        .manifest("[{containers: [{name: a}]}, {kind: Deployment,
             spec: {template: {spec: {containers: [{name: a}]}}}}]")
        .says("error InvalidValue activeDeadlineSeconds", "Deployment")
        .fails();

    no_pod:
        config("{}")
        .manifest("kind: Service")
        .says("error InvalidPod", "no pod")
        .fails();

    a_malformed_pod:
        config("{}")
        .main("image: 7")
        .says("error InvalidPod spec.containers[0].image", "7")
        .fails();

    a_bare_spec_has_no_metadata:
        config("{podMetadata: {labels: {a: b}}}")
        .manifest("containers: [{name: a}]")
        .says("warning Ineffective podMetadata", "PodSpec")
        .changes_nothing();
}
