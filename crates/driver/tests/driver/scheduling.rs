//! Selectors, tolerations and affinity.

use crate::support::{cases, config};

cases! {
    the_configs_selector_wins:
        config("{nodeSelector: {labels: {disk: ssd}}}")
        .spec("nodeSelector: {disk: hdd, zone: a}")
        .sets("nodeSelector: {disk: ssd, zone: a}", "");

    a_json_selector_beats_labels:
        config("{nodeSelector: {labels: {a: b}, nodeSelectorJson: {componentInputParameter: s}}}")
        .input("s", "{c: d, e: null}")
        .says("warning Superseded nodeSelector.labels", "nodeSelectorJson")
        .sets("nodeSelector: {c: d}", "");

    a_selector_of_numbers:
        config("{nodeSelector: {nodeSelectorJson: {runtimeValue: {constant: {rack: 12}}}}}")
        .says(r#"error WrongType nodeSelector.nodeSelectorJson["rack"]"#, "12")
        .fails();

    tolerations_are_added:
        config("{tolerations: [{key: gpu, value: a, effect: NoSchedule}]}")
        .spec("tolerations: [{operator: Exists}]")
        .sets("tolerations: [{operator: Exists}, {key: gpu, value: a, effect: NoSchedule}]", "");

    json_as_its_author_meant_it:
        config("{tolerations: [{tolerationJson: {componentInputParameter: t}}]}")
        .input(
            "t",
            r#"'[{"KEY":"k","value":null,"effect":"NoExecute","toleration_seconds":300.0}]'"#,
        )
        .says("note JsonText tolerations[0].tolerationJson", "JSON")
        .says(
            "note SnakeCaseKey tolerations[0].tolerationJson[0].tolerationSeconds",
            "toleration_seconds",
        )
        .sets("tolerations: [{key: k, effect: NoExecute, tolerationSeconds: 300}]", "");

    an_unknown_json_key:
        config("{tolerations: [{tolerationJson: {runtimeValue: {constant: {key: k,
             efect: NoSchedule}}}}]}")
        .says("error UnknownKey tolerations[0].tolerationJson.efect", "efect")
        .fails();

    a_faulty_toleration:
        config("{tolerations: [{key: k, operator: Exists, value: v, effect: NoSchedule,
             tolerationSeconds: 1}]}")
        .says("error InvalidValue tolerations[0].value", r#""v""#)
        .says("error InvalidValue tolerations[0].tolerationSeconds", "NoSchedule")
        .fails();

    required_terms_are_anded_with_the_pods:
        config("{nodeAffinity: [{matchExpressions: [{key: b, operator: Exists}]},
             {matchFields: [{key: metadata.name, operator: In, values: [node]}]}]}")
        .spec("affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: a,
             operator: Exists}]}]}}}")
        .sets(
            "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: a,
             operator: Exists}, {key: b, operator: Exists}]}, {matchExpressions: [{key: a,
             operator: Exists}], matchFields: [{key: metadata.name, operator: In,
             values: [node]}]}]}}}",
            "",
        );

    node_affinity_as_json:
        config("{nodeAffinity: [{nodeAffinityJson: {componentInputParameter: a}}]}")
        .input(
            "a",
            "{preferredDuringSchedulingIgnoredDuringExecution: [{weight: 5.0,
             preference: {matchExpressions: [{key: a, operator: Exists}]}}]}",
        )
        .sets(
            "affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 5,
             preference: {matchExpressions: [{key: a, operator: Exists}]}}]}}",
            "",
        );

    gt_with_a_fraction_is_admitted_but_useless:
        config("{nodeAffinity: [{weight: 1, matchExpressions: [{key: a, operator: Gt,
             values: ['1.5']}]}]}")
        .says("warning Ineffective nodeAffinity[0].matchExpressions[0].values[0]", "1.5")
        .sets(
            "affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1,
             preference: {matchExpressions: [{key: a, operator: Gt, values: ['1.5']}]}}]}}",
            "",
        );

    a_required_value_is_a_label_value:
        config("{nodeAffinity: [{matchExpressions: [{key: a, operator: In, values: [x y]}]}]}")
        .says("error InvalidValue nodeAffinity[0].matchExpressions[0].values[0]", "x y")
        .fails();

    pod_affinity_and_anti_affinity:
        config("{podAffinity: [{topologyKey: zone, matchPodLabels: {a: b}, namespaces: [team]},
             {topologyKey: host, matchPodLabels: {a: b}, matchNamespaceLabels: {c: d},
             anti: true, weight: 9}]}")
        .sets(
            "affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone,
             labelSelector: {matchLabels: {a: b}}, namespaces: [team]}]},
             podAntiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 9,
             podAffinityTerm: {topologyKey: host, labelSelector: {matchLabels: {a: b}},
             namespaceSelector: {matchLabels: {c: d}}}}]}}",
            "",
        );

    faulty_pod_affinity:
        config("{podAffinity: [{matchPodLabels: {a: b}, weight: 101}]}")
        .says("error InvalidValue podAffinity[0].weight", "101")
        .says("error InvalidValue podAffinity[0].topologyKey", "no topology key")
        .fails();
}
