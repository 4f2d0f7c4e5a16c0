from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class PodExtras(_message.Message):
    __slots__ = ("runtime_class_name", "priority_class_name", "service_account_name", "scheduler_name", "fs_group", "supplemental_groups", "resources", "env_from", "mounts", "env")
    class EnvEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    class Resources(_message.Message):
        __slots__ = ("requests", "limits")
        class RequestsEntry(_message.Message):
            __slots__ = ("key", "value")
            KEY_FIELD_NUMBER: _ClassVar[int]
            VALUE_FIELD_NUMBER: _ClassVar[int]
            key: str
            value: str
            def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
        class LimitsEntry(_message.Message):
            __slots__ = ("key", "value")
            KEY_FIELD_NUMBER: _ClassVar[int]
            VALUE_FIELD_NUMBER: _ClassVar[int]
            key: str
            value: str
            def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
        REQUESTS_FIELD_NUMBER: _ClassVar[int]
        LIMITS_FIELD_NUMBER: _ClassVar[int]
        requests: _containers.ScalarMap[str, str]
        limits: _containers.ScalarMap[str, str]
        def __init__(self, requests: _Optional[_Mapping[str, str]] = ..., limits: _Optional[_Mapping[str, str]] = ...) -> None: ...
    class EnvSource(_message.Message):
        __slots__ = ("secret", "config_map")
        SECRET_FIELD_NUMBER: _ClassVar[int]
        CONFIG_MAP_FIELD_NUMBER: _ClassVar[int]
        secret: str
        config_map: str
        def __init__(self, secret: _Optional[str] = ..., config_map: _Optional[str] = ...) -> None: ...
    class Mount(_message.Message):
        __slots__ = ("mount_path", "read_only", "nfs", "csi", "host_path")
        MOUNT_PATH_FIELD_NUMBER: _ClassVar[int]
        READ_ONLY_FIELD_NUMBER: _ClassVar[int]
        NFS_FIELD_NUMBER: _ClassVar[int]
        CSI_FIELD_NUMBER: _ClassVar[int]
        HOST_PATH_FIELD_NUMBER: _ClassVar[int]
        mount_path: str
        read_only: bool
        nfs: PodExtras.Nfs
        csi: PodExtras.Csi
        host_path: PodExtras.HostPath
        def __init__(self, mount_path: _Optional[str] = ..., read_only: bool = ..., nfs: _Optional[_Union[PodExtras.Nfs, _Mapping]] = ..., csi: _Optional[_Union[PodExtras.Csi, _Mapping]] = ..., host_path: _Optional[_Union[PodExtras.HostPath, _Mapping]] = ...) -> None: ...
    class Nfs(_message.Message):
        __slots__ = ("server", "path", "read_only")
        SERVER_FIELD_NUMBER: _ClassVar[int]
        PATH_FIELD_NUMBER: _ClassVar[int]
        READ_ONLY_FIELD_NUMBER: _ClassVar[int]
        server: str
        path: str
        read_only: bool
        def __init__(self, server: _Optional[str] = ..., path: _Optional[str] = ..., read_only: bool = ...) -> None: ...
    class Csi(_message.Message):
        __slots__ = ("driver", "read_only", "fs_type", "volume_attributes", "node_publish_secret_ref")
        class VolumeAttributesEntry(_message.Message):
            __slots__ = ("key", "value")
            KEY_FIELD_NUMBER: _ClassVar[int]
            VALUE_FIELD_NUMBER: _ClassVar[int]
            key: str
            value: str
            def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
        DRIVER_FIELD_NUMBER: _ClassVar[int]
        READ_ONLY_FIELD_NUMBER: _ClassVar[int]
        FS_TYPE_FIELD_NUMBER: _ClassVar[int]
        VOLUME_ATTRIBUTES_FIELD_NUMBER: _ClassVar[int]
        NODE_PUBLISH_SECRET_REF_FIELD_NUMBER: _ClassVar[int]
        driver: str
        read_only: bool
        fs_type: str
        volume_attributes: _containers.ScalarMap[str, str]
        node_publish_secret_ref: PodExtras.SecretReference
        def __init__(self, driver: _Optional[str] = ..., read_only: bool = ..., fs_type: _Optional[str] = ..., volume_attributes: _Optional[_Mapping[str, str]] = ..., node_publish_secret_ref: _Optional[_Union[PodExtras.SecretReference, _Mapping]] = ...) -> None: ...
    class SecretReference(_message.Message):
        __slots__ = ("name",)
        NAME_FIELD_NUMBER: _ClassVar[int]
        name: str
        def __init__(self, name: _Optional[str] = ...) -> None: ...
    class HostPath(_message.Message):
        __slots__ = ("path", "type")
        PATH_FIELD_NUMBER: _ClassVar[int]
        TYPE_FIELD_NUMBER: _ClassVar[int]
        path: str
        type: str
        def __init__(self, path: _Optional[str] = ..., type: _Optional[str] = ...) -> None: ...
    RUNTIME_CLASS_NAME_FIELD_NUMBER: _ClassVar[int]
    PRIORITY_CLASS_NAME_FIELD_NUMBER: _ClassVar[int]
    SERVICE_ACCOUNT_NAME_FIELD_NUMBER: _ClassVar[int]
    SCHEDULER_NAME_FIELD_NUMBER: _ClassVar[int]
    FS_GROUP_FIELD_NUMBER: _ClassVar[int]
    SUPPLEMENTAL_GROUPS_FIELD_NUMBER: _ClassVar[int]
    RESOURCES_FIELD_NUMBER: _ClassVar[int]
    ENV_FROM_FIELD_NUMBER: _ClassVar[int]
    MOUNTS_FIELD_NUMBER: _ClassVar[int]
    ENV_FIELD_NUMBER: _ClassVar[int]
    runtime_class_name: str
    priority_class_name: str
    service_account_name: str
    scheduler_name: str
    fs_group: int
    supplemental_groups: _containers.RepeatedScalarFieldContainer[int]
    resources: PodExtras.Resources
    env_from: _containers.RepeatedCompositeFieldContainer[PodExtras.EnvSource]
    mounts: _containers.RepeatedCompositeFieldContainer[PodExtras.Mount]
    env: _containers.ScalarMap[str, str]
    def __init__(self, runtime_class_name: _Optional[str] = ..., priority_class_name: _Optional[str] = ..., service_account_name: _Optional[str] = ..., scheduler_name: _Optional[str] = ..., fs_group: _Optional[int] = ..., supplemental_groups: _Optional[_Iterable[int]] = ..., resources: _Optional[_Union[PodExtras.Resources, _Mapping]] = ..., env_from: _Optional[_Iterable[_Union[PodExtras.EnvSource, _Mapping]]] = ..., mounts: _Optional[_Iterable[_Union[PodExtras.Mount, _Mapping]]] = ..., env: _Optional[_Mapping[str, str]] = ...) -> None: ...
