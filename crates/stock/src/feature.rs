//! The release table. The manual's page of releases is generated from it.

use std::ops::{Bound, RangeBounds};

use crate::release::*;

macro_rules! features {
    ($($section:literal { $(#[doc = $text:literal] $name:ident: $releases:expr,)+ })+) => {
        /// Something that only some releases do. Ask with [`Release::has`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Feature {
            $($(#[doc = $text] $name,)+)+
        }

        impl Feature {
            /// Every feature, with the heading that the manual lists it under and its sentence there.
            pub fn table() -> impl Iterator<Item = (&'static str, Self, &'static str)> {
                [$($(($section, Self::$name, $text.trim()),)+)+].into_iter()
            }

            fn bit(self) -> u128 {
                const { assert!([$($(Self::$name,)+)+].len() <= u128::BITS as usize) };
                1 << self as u32
            }

            fn releases(self) -> (Bound<Release>, Bound<Release>) {
                fn bounds(range: impl RangeBounds<Release>) -> (Bound<Release>, Bound<Release>) {
                    (range.start_bound().cloned(), range.end_bound().cloned())
                }
                match self {
                    $($(Self::$name => bounds($releases),)+)+
                }
            }
        }
    };
}

impl Release {
    /// Whether it behaves in this way.
    pub fn has(self, feature: Feature) -> bool {
        feature.releases().contains(&self.upstream()) || self.backports & feature.bit() != 0
    }

    /// The first later release that gains the feature, or that loses it.
    pub fn next_change(self, feature: Feature) -> Option<Self> {
        Self::all().find(|later| *later > self && later.has(feature) != self.has(feature))
    }

    pub(crate) fn with_backports(self, features: &[Feature]) -> Self {
        Self { backports: features.iter().fold(0, |bits, feature| bits | feature.bit()), ..self }
    }
}

features! {
    "The file" {
        /// Knows a platform's `pipelineConfig`, and a component's `singlePlatformSpecs`.
        PipelineConfig: V2_4_0..,
        /// Accepts `cacheKey`, which has no effect before 2.18.0.
        CacheKeyField: V2_5_0..,
        /// Accepts `semaphoreKey` and `mutexName`, which have no effect.
        LockFields: V2_5_0..V2_15_0,
        /// Accepts `resourceTtl`, which has no effect.
        ResourceTtlField: V2_5_0..V2_17_0,
        /// Knows a parameter's `literals`, and refuses other values.
        Literals: V2_16_0..,
        /// Applies the pipeline's `activeDeadlineSeconds` and `resourceTtlOn…`.
        PipelineDeadline: V2_17_0..,
        /// Knows the `policy` of `set_retry`.
        RetryPolicyField: V2_18_0..,
    }
    "The Workflow" {
        /// Argo trims the spaces in a `{{…}}` tag before it validates the tag, and knows `tasks.name`.
        ArgoTrimsTags: V2_2_0..,
        /// Argo names a pod after its template as well as its Workflow.
        PodNamesWithTemplate: V2_2_0..,
        /// Keeps components and configs in parameters, where Argo validates their tags. Before, they are annotations.
        SpecsInParameters: V2_3_0..,
        /// Gives all components with equal containers the inputs, defaults and outputs of the first.
        SharedComponentSpecs: V2_3_0..,
        /// Argo knows `{{workflow.mainEntrypoint}}`.
        ArgoMainEntrypoint: V2_5_0..,
        /// Argo makes a task wait for ever on the text `{{tasks}}` or `{{steps}}` (inferred).
        ArgoWaitsForTasks: V2_17_0..,
        /// Reads a component of over 128 KiB from a file.
        ComponentInFile: V2_17_0..,
    }
    "Kubernetes settings" {
        /// Applies `set_image_pull_policy` and `set_image_pull_secrets`.
        ImagePull: V2_1_0..,
        /// Applies `use_config_map_as_volume` and `use_config_map_as_env`.
        ConfigMaps: V2_1_0..,
        /// Applies `add_pod_label` and `add_pod_annotation`.
        PodMetadata: V2_1_0..,
        /// Applies `set_timeout`.
        TaskDeadline: V2_1_0..,
        /// Applies `use_field_path_as_env`.
        FieldPathVariables: V2_1_0..,
        /// Applies `add_toleration`.
        Tolerations: V2_1_0..,
        /// Applies `add_ephemeral_volume`.
        EphemeralVolumes: V2_2_0..,
        /// Applies `optional` of a secret's or a config map's volume.
        OptionalVolumes: V2_2_0..,
        /// Accepts the fields for node affinity terms and pod affinity. No release applies pod affinity.
        AffinityFields: V2_2_0..,
        /// Applies `empty_dir_mount`.
        EmptyDirs: V2_3_0..,
        /// Accepts the field `enabledSharedMemory`. No release applies it.
        SharedMemoryField: V2_3_0..,
        /// Reads resources that are written as strings, and takes a resource or an image from an input.
        ResourceStrings: V2_4_0..,
        /// Skips a config's field that it lacks, and loses that config's labels and annotations. Other releases refuse the config.
        SkipsUnknownConfigFields: V2_4_1..V2_14_0,
        /// Takes an object's name from an input or an output, and applies `add_node_selector_json` and `add_toleration_json`.
        ConfigParameters: V2_5_0..,
        /// Applies `add_node_affinity` and `add_node_affinity_json`.
        NodeAffinity: V2_14_0..,
        /// Gives each task its own labels and annotations. Before, every task gets those of the first.
        TaskMetadata: V2_14_0..,
        /// Applies `optional` of a variable from a secret or a config map.
        OptionalVariables: V2_15_0..,
        /// Leaves a setting out when its value is None. A claim always needs a name.
        NoneSkipsSetting: V2_15_0..,
        /// Passes settings through to a `TaskConfig` input.
        Passthrough: V2_15_0..,
        /// Applies `sub_path` of `mount_pvc`.
        SubPath: V2_16_0..,
        /// Applies `set_security_context`.
        SecurityContext: V2_16_0..,
        /// Takes the operator's default user, group and `runAsNonRoot`.
        DefaultIdentity: V2_16_0..,
        /// Takes the operator's default for `hostUsers`.
        DefaultHostUsers: V2_17_0..,
        /// Refuses user 0 with `runAsNonRoot` when the run is created. Before, the kubelet does.
        RootUserAtCompile: V2_18_0..,
        /// Applies `add_init_container`.
        InitContainers: V2_18_0..,
        /// Applies `add_resource_claim` and `add_resource_claim_json`.
        ResourceClaims: V2_18_0..,
    }
    "Order and retries" {
        /// Runs an exit task, or one with `ignore_upstream_failure`, as an exit hook of each task before it.
        ExitHooks: V2_4_0..,
        /// Applies `parallelism` of `dsl.ParallelFor`.
        LoopParallelism: V2_4_0..,
        /// Lets a task come after a loop.
        DependingOnLoops: V2_4_1..,
        /// Applies `set_retry` only to a task of the outermost pipeline, and cuts the backoff factor to a whole number.
        RootTaskRetries: V2_4_1..V2_14_0,
        /// Applies `set_retry` to every task, and an inner pipeline's to the tasks in it.
        Retries: V2_14_0..,
        /// Takes a `PipelineTaskFinalStatus` input.
        FinalStatus: V2_14_0..,
        /// Ships manifests under which Argo retries its own errors, and not a command that fails.
        RetriesOnlyOnError: V2_17_0..,
    }
    "Values" {
        /// Passes an artifact into a loop, a condition or an inner pipeline.
        ArtifactsIntoDags: V2_0_3..,
        /// Imports only from `gs://`, `s3://` and `minio://`.
        ImporterSchemes: V2_3_0..,
        /// Resolves the output of an inner pipeline, and `dsl.OneOf` for parameters.
        InnerOutputs: V2_4_0..,
        /// Looks for an artifact's producer in the whole run, and fails once two tasks have one name.
        ArtifactsByRun: V2_4_0..V2_4_1,
        /// Compares an input with a value of another type in a condition, such as a float with an int.
        ComparisonsAcrossTypes: V2_1_0..,
        /// Gives None to an optional input without a default that the run leaves out.
        NoneForOmittedInputs: V2_5_0..,
        /// Imports a model from `oci://`.
        OciModels: V2_5_0..,
        /// Fills in a constant that is exactly the name or the id of the run or the task.
        RunPlaceholders: V2_5_0..,
        /// Gives an inner pipeline's input its default, or None, when the task leaves it out.
        InnerDefaults: V2_14_0..,
        /// Resolves `dsl.Collected`.
        Collected: V2_14_0..,
        /// Finds the outputs of a task that has a display name. No release finds an importer's.
        DisplayNames: V2_14_0..,
        /// Fills in an f-string for a Python component in every run.
        FormatStringsInPython: V2_14_0..,
        /// Finds the outputs of a loop that has a name.
        LoopDisplayNames: V2_16_0..,
        /// Fills in a constant that is exactly the run's creation time or scheduled time.
        TimePlaceholders: V2_16_0..,
        /// Fills in `[[RunUUID]]` and `[[CurrentTime]]` in a string that the run is given.
        RunMacros: V2_16_0..,
        /// Counts a branch as complete when it ends in a loop, a condition or an inner pipeline, as `dsl.OneOf` needs.
        NestedCompletion: V2_17_0..,
        /// Resolves `dsl.OneOf` for artifacts.
        OneOfArtifacts: V2_17_0..,
        /// Fills in a container component's inputs in the driver: `IfPresent` and f-strings work.
        DriverFillsCommand: V2_17_0..,
        /// Fails on a container component's input that the task leaves out, even if it has a default.
        CommandLosesDefaults: V2_17_0..V2_17_1,
    }
    "Claims" {
        /// Runs `CreatePVC` with caching off.
        UncachedClaims: V2_5_0..,
        /// Makes the claim of the workspace.
        Workspace: V2_14_0..,
        /// Needs a storage class for the workspace.
        WorkspaceNeedsClass: V2_15_0..V2_17_0,
        /// Mounts the workspace, and fills in `dsl.WORKSPACE_PATH_PLACEHOLDER`.
        WorkspaceMount: V2_15_0..,
        /// Counts the claims that a task mounts as a part of its cache key.
        ClaimsInCacheKey: V2_15_0..,
        /// Runs `CreatePVC` and `DeletePVC` in a pipeline with a long name.
        ClaimsInLongNames: V2_16_0..,
        /// Takes `annotations` of `CreatePVC`. Before, they crash the driver.
        ClaimAnnotations: V2_17_0..,
        /// Applies `data_source` of `CreatePVC`.
        ClaimDataSource: V2_17_0..,
    }
    "Pods" {
        /// Has Argo's volume `tmp-dir-argo`.
        ArgoTmpVolume: V2_2_0..,
        /// Mounts scratch volumes at `/gcs`, `/s3`, `/minio`, `/.local`, `/.cache` and `/.config`.
        ScratchVolumes: V2_3_0..,
        /// Puts a pod's whole template into the variable `ARGO_TEMPLATE` of each container.
        TemplateVariable: ..V2_14_0,
        /// Adds Argo's volume `argo-env-config` to a pod whose template has over 128 KiB.
        ArgoOffloadVolume: V2_14_0..,
        /// Drops all capabilities, forbids privilege escalation and sets the seccomp profile `RuntimeDefault`.
        HardenedPods: V2_16_0..,
        /// Limits the launcher's init container to 256Mi of memory, and not 128Mi.
        LargerLauncher: V2_16_1..,
        /// Sets the variable `KFP_RETRY_INDEX` in a task that has retries.
        RetryIndexVariable: V2_16_1..,
        /// Annotates each pod with `pipelines.kubeflow.org/runtime-role`.
        RuntimeRole: V2_17_0..,
    }
}
