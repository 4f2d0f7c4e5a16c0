//! Random configs over all 20 fields. It needs only proptest, serde_json and kfpod-types' codec.
//!
//! Names and paths come from small pools, so that settings collide. No config refers to an input.

use kfpod_document::codec;
use kfpod_types::KubernetesExecutorConfig;
use proptest::prelude::*;
use serde_json::{Value, json};

/// Configs whose values are each valid. Two settings may still conflict.
pub(crate) fn valid() -> impl Strategy<Value = KubernetesExecutorConfig> {
    configs(0)
}

/// Configs in which about `hostile_percent` of the values are drawn from awkward ones.
pub(crate) fn configs(hostile_percent: u32) -> impl Strategy<Value = KubernetesExecutorConfig> {
    Just(()).prop_perturb(move |(), rng| {
        let json = Dice { rng, hostile_percent }.config().to_string();
        let decoded = codec::decode(json.as_bytes(), None).unwrap();
        assert_eq!(decoded.unknown_fields, []);
        decoded.message
    })
}

#[rustfmt::skip]
const HOSTILE: &[&str] = &[
    "", " ", "UPPER", "a b", "-a", "a..b", "../x", "/", "a=b", "é漢🦀", "\0", "\n", "-1", "1e999", "5GB",
    "$(A)", "{{", "}}{{", "{{$.x}}", "{{channel:task=;name=x;type=String;}}",
    "a-name-that-is-longer-than-the-sixty-three-bytes-which-a-label-may-have",
];

struct Dice {
    rng: proptest::test_runner::TestRng,
    hostile_percent: u32,
}

impl Dice {
    fn pick<T: Copy>(&mut self, pool: &[T]) -> T {
        pool[self.rng.next_u32() as usize % pool.len()]
    }

    fn value<T: Copy>(&mut self, good: &[T], bad: &[T]) -> T {
        let hostile = self.rng.next_u32() % 100 < self.hostile_percent;
        self.pick(if hostile { bad } else { good })
    }

    fn text(&mut self, good: &[&'static str]) -> &'static str {
        self.value(good, HOSTILE)
    }

    fn label(&mut self) -> &'static str {
        self.text(&["a", "b", "data", "cache", "x-1"])
    }

    fn name(&mut self) -> &'static str {
        self.text(&["a", "data", "db.creds"])
    }

    fn size(&mut self) -> &'static str {
        self.text(&["1Gi", "1024Mi", "5e8"])
    }

    fn path(&mut self) -> String {
        format!("{}{}", self.text(&["/mnt/", "/data/"]), self.rng.next_u32() % 12)
    }

    fn variable(&mut self) -> String {
        format!("{}{}", self.text(&["VAR_", "my.var-"]), self.rng.next_u32() % 12)
    }

    fn flag(&mut self) -> Option<bool> {
        self.pick(&[None, Some(false), Some(true)])
    }

    fn weight(&mut self) -> Option<i32> {
        self.value(&[None, None, Some(1), Some(100)], &[Some(0), Some(101)])
    }

    fn maybe(&mut self, make: impl FnOnce(&mut Self) -> Value) -> Value {
        if self.pick(&[false, true]) { make(self) } else { Value::Null }
    }

    fn list(&mut self, mut make: impl FnMut(&mut Self) -> Value) -> Value {
        (0..self.pick(&[0, 0, 1, 2])).map(|_| make(self)).collect()
    }

    fn labels(&mut self) -> Value {
        json!({ self.text(&["app", "example.com/tier"]): self.label() })
    }

    /// Adds an object's name, as the deprecated `field` or as its parameter.
    fn named(&mut self, field: &str, mut setting: Value) -> Value {
        if self.pick(&[false, true]) {
            setting[field] = self.name().into();
        } else {
            setting[format!("{field}Parameter")] = constant(self.name().into());
        }
        setting
    }

    fn object_volume(&mut self, field: &str) -> Value {
        let setting = json!({"mountPath": self.path(), "optional": self.flag()});
        self.named(field, setting)
    }

    fn object_env(&mut self, field: &str, key: &str) -> Value {
        let keys = json!([{key: self.label(), "envVar": self.variable()}]);
        let setting = json!({"keyToEnv": keys, "optional": self.flag()});
        self.named(field, setting)
    }

    fn tests(&mut self) -> Value {
        json!([{"key": self.label(), "operator": self.text(&["In", "NotIn"]), "values": [self.label()]}])
    }

    fn toleration(&mut self) -> Value {
        let toleration = json!({
            "key": self.label(),
            "operator": self.text(&["", "Equal", "Exists"]),
            "effect": self.text(&["NoExecute"]),
            "tolerationSeconds": self.pick(&[None, Some(0), Some(300)]),
        });
        if self.pick(&[false, true]) {
            toleration
        } else {
            json!({"tolerationJson": constant(toleration)})
        }
    }

    fn init_container(&mut self) -> Value {
        json!({
            "name": self.label(),
            "image": self.text(&["busybox:1.36"]),
            "args": [self.text(&["run", "$(HOME)"])],
            "env": self.list(|d| json!({"name": d.variable(), "value": d.label()})),
            "restartPolicy": self.maybe(|d| d.text(&["Always"]).into()),
            "resources": {"limits": {self.text(&["memory", "example.com/gpu"]): self.size()}},
        })
    }

    fn config(&mut self) -> Value {
        json!({
            "secretAsVolume": self.list(|d| d.object_volume("secretName")),
            "configMapAsVolume": self.list(|d| d.object_volume("configMapName")),
            "secretAsEnv": self.list(|d| d.object_env("secretName", "secretKey")),
            "configMapAsEnv": self.list(|d| d.object_env("configMapName", "configMapKey")),
            "pvcMount": self.list(|d| json!({
                "pvcNameParameter": constant(d.name().into()),
                "mountPath": d.path(),
                "subPath": d.text(&["", "a/b"]),
            })),
            "nodeSelector": self.maybe(|d| json!({"labels": d.labels()})),
            "podMetadata": self.maybe(|d| json!({"labels": d.labels(), "annotations": d.labels()})),
            "imagePullSecret": self.list(|d| d.named("secretName", json!({}))),
            "imagePullPolicy": self.text(&["", "Always", "IfNotPresent", "Never"]),
            "activeDeadlineSeconds": self.value(&[0, 60], &[-1, 1_i64 << 31]),
            "fieldPathAsEnv": self.list(|d| json!({
                "name": d.variable(),
                "fieldPath": d.text(&["metadata.name", "metadata.labels['app']"]),
            })),
            "tolerations": self.list(Self::toleration),
            "genericEphemeralVolume": self.list(|d| json!({
                "volumeName": d.label(),
                "mountPath": d.path(),
                "accessModes": [d.text(&["ReadWriteOnce", "ReadWriteMany"])],
                "size": d.size(),
                "defaultStorageClass": d.flag(),
                "storageClassName": d.text(&["", "fast"]),
            })),
            "nodeAffinity": self.list(|d| json!({"matchExpressions": d.tests(), "weight": d.weight()})),
            "podAffinity": self.list(|d| json!({
                "matchPodExpressions": d.tests(),
                "topologyKey": d.label(),
                "namespaces": d.list(|d| d.label().into()),
                "weight": d.weight(),
                "anti": d.flag(),
            })),
            "enabledSharedMemory": self.maybe(|d| json!({"size": d.size()})),
            "emptyDirMounts": self.list(|d| json!({
                "volumeName": d.label(),
                "mountPath": d.path(),
                "medium": d.text(&["", "Memory"]),
                "sizeLimit": d.size(),
            })),
            "securityContext": self.maybe(|d| json!({
                "runAsUser": d.value(&[None, Some(1000)], &[Some(0), Some(-1)]),
                "runAsNonRoot": d.flag(),
            })),
            "initContainers": self.list(Self::init_container),
            "podResourceClaims": self.list(|d| json!({"resourceClaimTemplateName": d.name()})),
        })
    }
}

fn constant(value: Value) -> Value {
    json!({"runtimeValue": {"constant": value}})
}
