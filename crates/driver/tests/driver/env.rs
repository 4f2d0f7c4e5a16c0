//! Environment variables.

use crate::support::{cases, config};

cases! {
    from_a_secret:
        config("{secretAsEnv: [{secretName: s, optional: true, keyToEnv: [{secretKey: k,
             envVar: A}]}]}")
        .sets(
            "",
            "env: [{name: A, valueFrom: {secretKeyRef: {name: s, key: k, optional: true}}}]",
        );

    from_a_config_map:
        config("{configMapAsEnv: [{configMapNameParameter: {componentInputParameter: c},
             keyToEnv: [{configMapKey: k, envVar: A}]}]}")
        .input("c", "settings")
        .sets("", "env: [{name: A, valueFrom: {configMapKeyRef: {name: settings, key: k}}}]");

    replaces_the_pods_variable_in_place:
        config("{fieldPathAsEnv: [{name: A, fieldPath: spec.host}]}")
        .main("env: [{name: A, value: a}, {name: B, value: $(A)}]")
        .says("warning Replaced fieldPathAsEnv[0].name", r#""A""#)
        .sets(
            "",
            "env: [{name: A, valueFrom: {fieldRef: {fieldPath: spec.host}}}, {name: B,
             value: $(A)}]",
        );

    two_sources_for_one_variable:
        config("{fieldPathAsEnv: [{name: A, fieldPath: metadata.name}, {name: A,
             fieldPath: metadata.uid}]}")
        .says("error DuplicateVariable fieldPathAsEnv[1].name", r#""A""#)
        .fails();

    no_keys:
        config("{secretAsEnv: [{secretName: s}]}")
        .says("warning Ineffective secretAsEnv[0]", "keyToEnv")
        .changes_nothing();

    every_fault_is_reported:
        config("{secretAsEnv: [{secretName: S, keyToEnv: [{secretKey: a/b, envVar: A=B}]}],
             fieldPathAsEnv: [{name: A, fieldPath: status.phase}]}")
        .says("error InvalidValue secretAsEnv[0].secretName", r#""S""#)
        .says("error InvalidValue secretAsEnv[0].keyToEnv[0].secretKey", "a/b")
        .says("error InvalidValue secretAsEnv[0].keyToEnv[0].envVar", "A=B")
        .says("error InvalidValue fieldPathAsEnv[0].fieldPath", "status.phase")
        .fails();
}
