//! Constants, inputs, task outputs and placeholders.

use crate::support::{cases, config};

cases! {
    the_sdks_twin_fields_are_no_conflict:
        config("{imagePullSecret: [{secretName: a,
             secretNameParameter: {runtimeValue: {constant: a}}}]}")
        .sets("imagePullSecrets: [{name: a}]", "");

    a_parameter_beats_the_deprecated_name:
        config("{imagePullSecret: [{secretName: old,
             secretNameParameter: {runtimeValue: {constantValue: {stringValue: a}}}}]}")
        .says("warning Superseded imagePullSecret[0].secretName", r#""old""#)
        .sets("imagePullSecrets: [{name: a}]", "");

    a_task_output:
        config("{imagePullSecret: [{secretNameParameter: {taskOutputParameter: {producerTask: t,
             outputParameterKey: k}}}]}")
        .output("t", "k", "a")
        .sets("imagePullSecrets: [{name: a}]", "");

    a_field_of_a_forwarded_input:
        config(r#"{imagePullSecret: [{secretNameParameter: {componentInputParameter: pipelinechannel--item,
             parameterExpressionSelector: 'parseJson(string_value)["k"]'}}]}"#)
        .input("item", "{k: a}")
        .sets("imagePullSecrets: [{name: a}]", "");

    null_leaves_the_setting_out:
        config("{imagePullSecret: [{secretNameParameter: {componentInputParameter: x}}]}")
        .input("x", "null")
        .says("note NullValue imagePullSecret[0].secretNameParameter", "null")
        .changes_nothing();

    a_missing_input:
        config("{imagePullSecret: [{secretNameParameter: {componentInputParameter: x}}]}")
        .says("error BadReference imagePullSecret[0].secretNameParameter", r#""x""#)
        .fails();

    a_number_is_no_name:
        config("{imagePullSecret: [{secretNameParameter: {runtimeValue: {constant: 7}}}]}")
        .says("error WrongType imagePullSecret[0].secretNameParameter", "7")
        .fails();

    an_unknown_name_gets_a_stand_in:
        config("{imagePullSecret: [{secretNameParameter: {componentInputParameter: later}}]}")
        .says("note Unresolved imagePullSecret[0].secretNameParameter", "input later")
        .sets("imagePullSecrets: [{name: stand-in}]", "");

    a_stand_in_never_reaches_the_scheduler:
        config(r#"{nodeSelector: {labels: {a: "{{$.inputs.parameters['later']}}"}}}"#)
        .says(r#"note Unresolved nodeSelector.labels["a"]"#, "input later")
        .changes_nothing();

    a_whole_double_is_filled_in_as_an_integer:
        config(r#"{nodeSelector: {labels: {a: "v{{$.inputs.parameters['x']}}"}}}"#)
        .input("x", "300.0")
        .sets("nodeSelector: {a: v300}", "");

    an_f_string_is_reported_once:
        config("{imagePullSecret: [{secretName: '{{channel:task=;name=x;type=String;}}'}]}")
        .says("error LeakedChannel imagePullSecret[0].secretName", "name=x")
        .fails();

    another_placeholder_stays:
        config("{podMetadata: {annotations: {a: '{{$.other}}'}}}")
        .says(r#"warning UnfilledPlaceholder podMetadata.annotations["a"]"#, "$.other")
        .gives("{kind: Pod, metadata: {annotations: {a: '{{$.other}}'}},
             spec: {containers: [{name: main}]}}");
}
