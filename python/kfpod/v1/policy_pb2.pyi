from kfpod.v1 import extras_pb2 as _extras_pb2
from kfp.kubernetes import kubernetes_executor_config_pb2 as _kubernetes_executor_config_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class SitePolicy(_message.Message):
    __slots__ = ("rules", "launcher_images", "foreign_containers")
    class Rule(_message.Message):
        __slots__ = ("name", "match", "set", "extras", "override", "require", "forbid", "allow", "max", "severity", "message", "mirror")
        class MaxEntry(_message.Message):
            __slots__ = ("key", "value")
            KEY_FIELD_NUMBER: _ClassVar[int]
            VALUE_FIELD_NUMBER: _ClassVar[int]
            key: str
            value: str
            def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
        class MirrorEntry(_message.Message):
            __slots__ = ("key", "value")
            KEY_FIELD_NUMBER: _ClassVar[int]
            VALUE_FIELD_NUMBER: _ClassVar[int]
            key: str
            value: str
            def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
        NAME_FIELD_NUMBER: _ClassVar[int]
        MATCH_FIELD_NUMBER: _ClassVar[int]
        EXCEPT_FIELD_NUMBER: _ClassVar[int]
        SET_FIELD_NUMBER: _ClassVar[int]
        EXTRAS_FIELD_NUMBER: _ClassVar[int]
        OVERRIDE_FIELD_NUMBER: _ClassVar[int]
        REQUIRE_FIELD_NUMBER: _ClassVar[int]
        FORBID_FIELD_NUMBER: _ClassVar[int]
        ALLOW_FIELD_NUMBER: _ClassVar[int]
        MAX_FIELD_NUMBER: _ClassVar[int]
        SEVERITY_FIELD_NUMBER: _ClassVar[int]
        MESSAGE_FIELD_NUMBER: _ClassVar[int]
        MIRROR_FIELD_NUMBER: _ClassVar[int]
        name: str
        match: SitePolicy.Selector
        set: _kubernetes_executor_config_pb2.KubernetesExecutorConfig
        extras: _extras_pb2.PodExtras
        override: bool
        require: SitePolicy.Requirements
        forbid: SitePolicy.Uses
        allow: SitePolicy.Uses
        max: _containers.ScalarMap[str, str]
        severity: str
        message: str
        mirror: _containers.ScalarMap[str, str]
        def __init__(self, name: _Optional[str] = ..., match: _Optional[_Union[SitePolicy.Selector, _Mapping]] = ..., set: _Optional[_Union[_kubernetes_executor_config_pb2.KubernetesExecutorConfig, _Mapping]] = ..., extras: _Optional[_Union[_extras_pb2.PodExtras, _Mapping]] = ..., override: bool = ..., require: _Optional[_Union[SitePolicy.Requirements, _Mapping]] = ..., forbid: _Optional[_Union[SitePolicy.Uses, _Mapping]] = ..., allow: _Optional[_Union[SitePolicy.Uses, _Mapping]] = ..., max: _Optional[_Mapping[str, str]] = ..., severity: _Optional[str] = ..., message: _Optional[str] = ..., mirror: _Optional[_Mapping[str, str]] = ..., **kwargs) -> None: ...
    class Selector(_message.Message):
        __slots__ = ("namespaces", "images", "resources", "roles", "labels")
        class LabelsEntry(_message.Message):
            __slots__ = ("key", "value")
            KEY_FIELD_NUMBER: _ClassVar[int]
            VALUE_FIELD_NUMBER: _ClassVar[int]
            key: str
            value: str
            def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
        NAMESPACES_FIELD_NUMBER: _ClassVar[int]
        IMAGES_FIELD_NUMBER: _ClassVar[int]
        RESOURCES_FIELD_NUMBER: _ClassVar[int]
        ROLES_FIELD_NUMBER: _ClassVar[int]
        LABELS_FIELD_NUMBER: _ClassVar[int]
        namespaces: _containers.RepeatedScalarFieldContainer[str]
        images: _containers.RepeatedScalarFieldContainer[str]
        resources: _containers.RepeatedScalarFieldContainer[str]
        roles: _containers.RepeatedScalarFieldContainer[str]
        labels: _containers.ScalarMap[str, str]
        def __init__(self, namespaces: _Optional[_Iterable[str]] = ..., images: _Optional[_Iterable[str]] = ..., resources: _Optional[_Iterable[str]] = ..., roles: _Optional[_Iterable[str]] = ..., labels: _Optional[_Mapping[str, str]] = ...) -> None: ...
    class Requirements(_message.Message):
        __slots__ = ("labels", "annotations", "limits", "requests", "deadline")
        LABELS_FIELD_NUMBER: _ClassVar[int]
        ANNOTATIONS_FIELD_NUMBER: _ClassVar[int]
        LIMITS_FIELD_NUMBER: _ClassVar[int]
        REQUESTS_FIELD_NUMBER: _ClassVar[int]
        DEADLINE_FIELD_NUMBER: _ClassVar[int]
        labels: _containers.RepeatedScalarFieldContainer[str]
        annotations: _containers.RepeatedScalarFieldContainer[str]
        limits: _containers.RepeatedScalarFieldContainer[str]
        requests: _containers.RepeatedScalarFieldContainer[str]
        deadline: bool
        def __init__(self, labels: _Optional[_Iterable[str]] = ..., annotations: _Optional[_Iterable[str]] = ..., limits: _Optional[_Iterable[str]] = ..., requests: _Optional[_Iterable[str]] = ..., deadline: bool = ...) -> None: ...
    class Uses(_message.Message):
        __slots__ = ("images", "secrets", "config_maps", "claims", "tolerations", "service_accounts", "priority_classes", "runtime_classes", "host_paths", "storage_classes")
        IMAGES_FIELD_NUMBER: _ClassVar[int]
        SECRETS_FIELD_NUMBER: _ClassVar[int]
        CONFIG_MAPS_FIELD_NUMBER: _ClassVar[int]
        CLAIMS_FIELD_NUMBER: _ClassVar[int]
        TOLERATIONS_FIELD_NUMBER: _ClassVar[int]
        SERVICE_ACCOUNTS_FIELD_NUMBER: _ClassVar[int]
        PRIORITY_CLASSES_FIELD_NUMBER: _ClassVar[int]
        RUNTIME_CLASSES_FIELD_NUMBER: _ClassVar[int]
        HOST_PATHS_FIELD_NUMBER: _ClassVar[int]
        STORAGE_CLASSES_FIELD_NUMBER: _ClassVar[int]
        images: _containers.RepeatedScalarFieldContainer[str]
        secrets: _containers.RepeatedScalarFieldContainer[str]
        config_maps: _containers.RepeatedScalarFieldContainer[str]
        claims: _containers.RepeatedScalarFieldContainer[str]
        tolerations: _containers.RepeatedScalarFieldContainer[str]
        service_accounts: _containers.RepeatedScalarFieldContainer[str]
        priority_classes: _containers.RepeatedScalarFieldContainer[str]
        runtime_classes: _containers.RepeatedScalarFieldContainer[str]
        host_paths: _containers.RepeatedScalarFieldContainer[str]
        storage_classes: _containers.RepeatedScalarFieldContainer[str]
        def __init__(self, images: _Optional[_Iterable[str]] = ..., secrets: _Optional[_Iterable[str]] = ..., config_maps: _Optional[_Iterable[str]] = ..., claims: _Optional[_Iterable[str]] = ..., tolerations: _Optional[_Iterable[str]] = ..., service_accounts: _Optional[_Iterable[str]] = ..., priority_classes: _Optional[_Iterable[str]] = ..., runtime_classes: _Optional[_Iterable[str]] = ..., host_paths: _Optional[_Iterable[str]] = ..., storage_classes: _Optional[_Iterable[str]] = ...) -> None: ...
    RULES_FIELD_NUMBER: _ClassVar[int]
    LAUNCHER_IMAGES_FIELD_NUMBER: _ClassVar[int]
    FOREIGN_CONTAINERS_FIELD_NUMBER: _ClassVar[int]
    rules: _containers.RepeatedCompositeFieldContainer[SitePolicy.Rule]
    launcher_images: _containers.RepeatedScalarFieldContainer[str]
    foreign_containers: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, rules: _Optional[_Iterable[_Union[SitePolicy.Rule, _Mapping]]] = ..., launcher_images: _Optional[_Iterable[str]] = ..., foreign_containers: _Optional[_Iterable[str]] = ...) -> None: ...
