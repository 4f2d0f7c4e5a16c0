//! Each reason against a node, and the order of those that fit.

use crate::support::*;

const NONE: [&str; 0] = [];

fn plain() -> String {
    node("n1", "", "")
}

fn tainted(effect: &str) -> String {
    node("n1", "", &format!("taints: [{{key: team, value: speech, effect: {effect}}}]"))
}

#[test]
fn a_selector_needs_every_label() {
    let config = "nodeSelector: {labels: {pool: a, zone: b}}";
    assert_eq!(reasons("", config, node("n1", "pool: a, zone: b, more: c", "")), NONE);
    assert_eq!(reasons("", config, node("n1", "pool: a", "")), ["fails the node selector zone=b"]);
}

#[test]
fn each_operator_of_required_affinity() {
    for (test, passes) in [
        ("key: gen, operator: In, values: ['5', '6']", true),
        ("key: gen, operator: In, values: ['6']", false),
        ("key: gen, operator: NotIn, values: ['5']", false),
        ("key: other, operator: NotIn, values: ['5']", true),
        ("key: gen, operator: Exists", true),
        ("key: gen, operator: DoesNotExist", false),
        ("key: gen, operator: Gt, values: ['4']", true),
        ("key: gen, operator: Gt, values: ['5']", false),
        ("key: gen, operator: Lt, values: ['10']", true),
        ("key: other, operator: Lt, values: ['10']", false),
    ] {
        let config = format!("nodeAffinity: [{{matchExpressions: [{{{test}}}]}}]");
        assert_eq!(reasons("", &config, node("n1", "gen: 5", "")).is_empty(), passes, "{test}");
    }
}

#[test]
fn required_terms_are_alternatives() {
    let config = "nodeAffinity: [{matchExpressions: [{key: pool, operator: Exists}]},
        {matchFields: [{key: metadata.name, operator: In, values: [b]}]}]";
    let placement =
        place("", config, &[node("a", "pool: x", ""), node("b", "", ""), node("c", "", "")]);
    assert_eq!(placement.fits, ["a", "b"]);
    let reason = "fails the required affinity pool Exists, or metadata.name In [b]";
    assert_eq!(placement.rejected["c"], [reason]);
}

#[test]
fn only_hard_taints_reject() {
    for effect in ["NoSchedule", "NoExecute"] {
        let reason = format!("has the untolerated taint team=speech:{effect}");
        assert_eq!(reasons("", "", tainted(effect)), [reason]);
    }
    assert_eq!(reasons("", "", tainted("PreferNoSchedule")), NONE);
}

#[test]
fn a_toleration_must_match_key_value_and_effect() {
    for (toleration, passes) in [
        ("key: team, value: speech", true),
        ("key: team, operator: Exists, effect: NoSchedule", true),
        ("operator: Exists", true),
        ("key: team, value: vision", false),
        ("key: other, operator: Exists", false),
        ("key: team, operator: Exists, effect: NoExecute", false),
    ] {
        let config = format!("tolerations: [{{{toleration}}}]");
        assert_eq!(reasons("", &config, tainted("NoSchedule")).is_empty(), passes, "{toleration}");
    }
}

#[test]
fn a_cordon_is_one_reason_and_can_be_tolerated() {
    let key = "key: node.kubernetes.io/unschedulable";
    let cordoned =
        node("n1", "", &format!("unschedulable: true, taints: [{{{key}, effect: NoSchedule}}]"));
    assert_eq!(reasons("", "", cordoned.clone()), ["is cordoned"]);
    let config = format!("tolerations: [{{{key}, operator: Exists}}]");
    assert_eq!(reasons("", &config, cordoned), NONE);
}

#[test]
fn requests_may_equal_the_allocatable() {
    assert_eq!(reasons("resourceCpuRequest: 4000m, resourceMemoryRequest: 8Gi", "", plain()), NONE);
    assert_eq!(
        reasons("resourceCpuRequest: 4001m, resourceMemoryRequest: 8193Mi", "", plain()),
        ["has less than 4001m of cpu allocatable", "has less than 8193Mi of memory allocatable"]
    );
}

#[test]
fn a_limit_stands_in_only_for_a_missing_request() {
    let limit = "resourceCpuLimit: '5'";
    assert_eq!(reasons(limit, "", plain()), ["has less than 5 of cpu allocatable"]);
    assert_eq!(reasons(&format!("{limit}, resourceCpuRequest: '1'"), "", plain()), NONE);
}

#[test]
fn a_resource_that_the_node_does_not_list_is_absent() {
    let gpu = "accelerator: {resourceType: nvidia.com/gpu, resourceCount: '1'}";
    assert_eq!(reasons(gpu, "", plain()), ["has less than 1 of nvidia.com/gpu allocatable"]);
    assert_eq!(reasons("", "", plain().replace(", pods: 110", "")), ["has no pods allocatable"]);
}

#[test]
fn init_containers_take_turns_and_sidecars_add_up() {
    let init = |name, cpu, policy| {
        format!("{{name: {name}, image: x, resources: {{requests: {{cpu: '{cpu}'}}}}{policy}}}")
    };
    let (once, always) = ("", ", restartPolicy: Always");
    for (containers, needed) in [
        ([init("a", 6, once), init("b", 7, once)], 7),
        ([init("a", 1, once), init("b", 2, once)], 5),
        ([init("a", 1, always), init("b", 2, always)], 8),
        ([init("a", 2, always), init("b", 8, once)], 10),
        ([init("a", 8, once), init("b", 2, always)], 8),
    ] {
        let config = format!("initContainers: [{}]", containers.join(", "));
        let reason = format!("has less than {needed} of cpu allocatable");
        assert_eq!(reasons("resourceCpuRequest: '5'", &config, plain()), [reason], "{config}");
    }
}

#[test]
fn weights_then_soft_taints_then_names_give_the_order() {
    let config = "nodeAffinity: [{weight: 10, matchExpressions: [{key: ssd, operator: Exists}]},
        {weight: 30, matchExpressions: [{key: near, operator: Exists}]}]";
    let nodes = [
        node("a", "", "taints: [{key: spot, effect: PreferNoSchedule}]"),
        node("c", "", ""),
        node("b", "", ""),
        node("d", "ssd: x", ""),
        node("e", "near: x", ""),
        node("f", "ssd: x, near: x", ""),
    ];
    assert_eq!(place("", config, &nodes).fits, ["f", "e", "d", "b", "c", "a"]);
}

#[test]
fn near_misses_say_what_the_nodes_have() {
    let config = "nodeSelector: {labels: {pool: a10O}},
        nodeAffinity: [{matchExpressions: [{key: zone, operator: Exists}]}]";
    let nodes = [node("a", "pool: a100", ""), node("b", "pool: t4", "")];
    assert_eq!(
        place("resourceMemoryLimit: 9Gi", config, &nodes).near_misses,
        [
            "pool=a10O matches no node; nodes have a100, t4",
            "zone Exists matches no node; no node has the label zone",
            "9Gi of memory fits no node; the most that one has is 8Gi",
        ]
    );
    assert_eq!(place("", "nodeSelector: {labels: {pool: t4}}", &nodes).near_misses, NONE);
}

#[test]
fn an_unknown_value_rejects_no_node_and_is_named() {
    let never = "{matchExpressions: [{key: pool, operator: Exists}]}";
    for (field, config, node) in [
        ("nodeSelector", format!("{{nodeSelectorJson: {LATER}}}"), plain()),
        ("nodeAffinity", format!("[{never}, {{nodeAffinityJson: {LATER}}}]"), plain()),
        ("tolerations", format!("[{{tolerationJson: {LATER}}}]"), tainted("NoSchedule")),
    ] {
        let placement = place("", &format!("{field}: {config}"), &[node]);
        assert_eq!(placement.fits, ["n1"], "{field}");
        assert_eq!(placement.unchecked, [field]);
    }
}

#[test]
fn an_unknown_amount_is_named() {
    let placement = place("resourceCpuLimit: \"{{$.inputs.parameters['later']}}\"", "", &[plain()]);
    assert_eq!(placement.fits, ["n1"]);
    assert_eq!(placement.unchecked, ["resources"]);
}

#[test]
fn an_unknown_value_elsewhere_changes_nothing() {
    let config = format!("imagePullSecret: [{{secretNameParameter: {LATER}}}]");
    let placement = place("", &config, &[tainted("NoSchedule")]);
    assert_eq!((placement.fits.len(), placement.unchecked.len()), (0, 0));
}
