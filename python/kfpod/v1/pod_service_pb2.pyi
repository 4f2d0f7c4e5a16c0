from google.protobuf import struct_pb2 as _struct_pb2
from kfpod.v1 import extras_pb2 as _extras_pb2
from kfp.kubernetes import kubernetes_executor_config_pb2 as _kubernetes_executor_config_pb2
from kfp.pipeline_spec import pipeline_spec_pb2 as _pipeline_spec_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class TaskChange(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    TASK_CHANGE_UNSPECIFIED: _ClassVar[TaskChange]
    TASK_CHANGE_ADDED: _ClassVar[TaskChange]
    TASK_CHANGE_REMOVED: _ClassVar[TaskChange]
    TASK_CHANGE_CHANGED: _ClassVar[TaskChange]

class Severity(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    SEVERITY_UNSPECIFIED: _ClassVar[Severity]
    SEVERITY_NOTE: _ClassVar[Severity]
    SEVERITY_WARNING: _ClassVar[Severity]
    SEVERITY_ERROR: _ClassVar[Severity]
TASK_CHANGE_UNSPECIFIED: TaskChange
TASK_CHANGE_ADDED: TaskChange
TASK_CHANGE_REMOVED: TaskChange
TASK_CHANGE_CHANGED: TaskChange
SEVERITY_UNSPECIFIED: Severity
SEVERITY_NOTE: Severity
SEVERITY_WARNING: Severity
SEVERITY_ERROR: Severity

class ApplyRequest(_message.Message):
    __slots__ = ("config", "pod", "values", "defaults", "container")
    CONFIG_FIELD_NUMBER: _ClassVar[int]
    POD_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    DEFAULTS_FIELD_NUMBER: _ClassVar[int]
    CONTAINER_FIELD_NUMBER: _ClassVar[int]
    config: _kubernetes_executor_config_pb2.KubernetesExecutorConfig
    pod: str
    values: Values
    defaults: Defaults
    container: str
    def __init__(self, config: _Optional[_Union[_kubernetes_executor_config_pb2.KubernetesExecutorConfig, _Mapping]] = ..., pod: _Optional[str] = ..., values: _Optional[_Union[Values, _Mapping]] = ..., defaults: _Optional[_Union[Defaults, _Mapping]] = ..., container: _Optional[str] = ...) -> None: ...

class ApplyResponse(_message.Message):
    __slots__ = ("pod_json", "diagnostics")
    POD_JSON_FIELD_NUMBER: _ClassVar[int]
    DIAGNOSTICS_FIELD_NUMBER: _ClassVar[int]
    pod_json: str
    diagnostics: _containers.RepeatedCompositeFieldContainer[Diagnostic]
    def __init__(self, pod_json: _Optional[str] = ..., diagnostics: _Optional[_Iterable[_Union[Diagnostic, _Mapping]]] = ...) -> None: ...

class RenderRequest(_message.Message):
    __slots__ = ("pipeline", "values", "defaults", "tasks", "strict", "namespace", "backend", "policy", "site")
    PIPELINE_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    DEFAULTS_FIELD_NUMBER: _ClassVar[int]
    TASKS_FIELD_NUMBER: _ClassVar[int]
    STRICT_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    BACKEND_FIELD_NUMBER: _ClassVar[int]
    POLICY_FIELD_NUMBER: _ClassVar[int]
    SITE_FIELD_NUMBER: _ClassVar[int]
    pipeline: Pipeline
    values: Values
    defaults: Defaults
    tasks: _containers.RepeatedScalarFieldContainer[str]
    strict: bool
    namespace: str
    backend: str
    policy: bytes
    site: Site
    def __init__(self, pipeline: _Optional[_Union[Pipeline, _Mapping]] = ..., values: _Optional[_Union[Values, _Mapping]] = ..., defaults: _Optional[_Union[Defaults, _Mapping]] = ..., tasks: _Optional[_Iterable[str]] = ..., strict: bool = ..., namespace: _Optional[str] = ..., backend: _Optional[str] = ..., policy: _Optional[bytes] = ..., site: _Optional[_Union[Site, _Mapping]] = ...) -> None: ...

class RenderResponse(_message.Message):
    __slots__ = ("list_json", "diagnostics")
    LIST_JSON_FIELD_NUMBER: _ClassVar[int]
    DIAGNOSTICS_FIELD_NUMBER: _ClassVar[int]
    list_json: str
    diagnostics: _containers.RepeatedCompositeFieldContainer[Diagnostic]
    def __init__(self, list_json: _Optional[str] = ..., diagnostics: _Optional[_Iterable[_Union[Diagnostic, _Mapping]]] = ...) -> None: ...

class CheckRequest(_message.Message):
    __slots__ = ("pipeline", "values", "backend", "policy", "namespace", "site")
    PIPELINE_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    BACKEND_FIELD_NUMBER: _ClassVar[int]
    POLICY_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    SITE_FIELD_NUMBER: _ClassVar[int]
    pipeline: Pipeline
    values: Values
    backend: str
    policy: bytes
    namespace: str
    site: Site
    def __init__(self, pipeline: _Optional[_Union[Pipeline, _Mapping]] = ..., values: _Optional[_Union[Values, _Mapping]] = ..., backend: _Optional[str] = ..., policy: _Optional[bytes] = ..., namespace: _Optional[str] = ..., site: _Optional[_Union[Site, _Mapping]] = ...) -> None: ...

class CheckResponse(_message.Message):
    __slots__ = ("findings", "diagnostics", "backends", "fails_on")
    FINDINGS_FIELD_NUMBER: _ClassVar[int]
    DIAGNOSTICS_FIELD_NUMBER: _ClassVar[int]
    BACKENDS_FIELD_NUMBER: _ClassVar[int]
    FAILS_ON_FIELD_NUMBER: _ClassVar[int]
    findings: _containers.RepeatedCompositeFieldContainer[Finding]
    diagnostics: _containers.RepeatedCompositeFieldContainer[Diagnostic]
    backends: _containers.RepeatedScalarFieldContainer[str]
    fails_on: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, findings: _Optional[_Iterable[_Union[Finding, _Mapping]]] = ..., diagnostics: _Optional[_Iterable[_Union[Diagnostic, _Mapping]]] = ..., backends: _Optional[_Iterable[str]] = ..., fails_on: _Optional[_Iterable[str]] = ...) -> None: ...

class SetRequest(_message.Message):
    __slots__ = ("pipeline", "config", "extras", "tasks", "override", "via_webhook", "site")
    PIPELINE_FIELD_NUMBER: _ClassVar[int]
    CONFIG_FIELD_NUMBER: _ClassVar[int]
    EXTRAS_FIELD_NUMBER: _ClassVar[int]
    TASKS_FIELD_NUMBER: _ClassVar[int]
    OVERRIDE_FIELD_NUMBER: _ClassVar[int]
    VIA_WEBHOOK_FIELD_NUMBER: _ClassVar[int]
    SITE_FIELD_NUMBER: _ClassVar[int]
    pipeline: Pipeline
    config: _kubernetes_executor_config_pb2.KubernetesExecutorConfig
    extras: _extras_pb2.PodExtras
    tasks: _containers.RepeatedScalarFieldContainer[str]
    override: bool
    via_webhook: bool
    site: Site
    def __init__(self, pipeline: _Optional[_Union[Pipeline, _Mapping]] = ..., config: _Optional[_Union[_kubernetes_executor_config_pb2.KubernetesExecutorConfig, _Mapping]] = ..., extras: _Optional[_Union[_extras_pb2.PodExtras, _Mapping]] = ..., tasks: _Optional[_Iterable[str]] = ..., override: bool = ..., via_webhook: bool = ..., site: _Optional[_Union[Site, _Mapping]] = ...) -> None: ...

class SetResponse(_message.Message):
    __slots__ = ("pipeline", "changes", "diagnostics")
    PIPELINE_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    DIAGNOSTICS_FIELD_NUMBER: _ClassVar[int]
    pipeline: Pipeline
    changes: _containers.RepeatedCompositeFieldContainer[SetChange]
    diagnostics: _containers.RepeatedCompositeFieldContainer[Diagnostic]
    def __init__(self, pipeline: _Optional[_Union[Pipeline, _Mapping]] = ..., changes: _Optional[_Iterable[_Union[SetChange, _Mapping]]] = ..., diagnostics: _Optional[_Iterable[_Union[Diagnostic, _Mapping]]] = ...) -> None: ...

class SetChange(_message.Message):
    __slots__ = ("task", "changed", "new_secrets", "kept", "widens_affinity", "rewritten", "hands_to_webhook")
    TASK_FIELD_NUMBER: _ClassVar[int]
    CHANGED_FIELD_NUMBER: _ClassVar[int]
    NEW_SECRETS_FIELD_NUMBER: _ClassVar[int]
    KEPT_FIELD_NUMBER: _ClassVar[int]
    WIDENS_AFFINITY_FIELD_NUMBER: _ClassVar[int]
    REWRITTEN_FIELD_NUMBER: _ClassVar[int]
    HANDS_TO_WEBHOOK_FIELD_NUMBER: _ClassVar[int]
    task: str
    changed: bool
    new_secrets: _containers.RepeatedScalarFieldContainer[str]
    kept: _containers.RepeatedScalarFieldContainer[str]
    widens_affinity: bool
    rewritten: bool
    hands_to_webhook: bool
    def __init__(self, task: _Optional[str] = ..., changed: bool = ..., new_secrets: _Optional[_Iterable[str]] = ..., kept: _Optional[_Iterable[str]] = ..., widens_affinity: bool = ..., rewritten: bool = ..., hands_to_webhook: bool = ...) -> None: ...

class FixRequest(_message.Message):
    __slots__ = ("pipeline", "values", "site")
    PIPELINE_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    SITE_FIELD_NUMBER: _ClassVar[int]
    pipeline: Pipeline
    values: Values
    site: Site
    def __init__(self, pipeline: _Optional[_Union[Pipeline, _Mapping]] = ..., values: _Optional[_Union[Values, _Mapping]] = ..., site: _Optional[_Union[Site, _Mapping]] = ...) -> None: ...

class FixResponse(_message.Message):
    __slots__ = ("pipeline", "repairs", "remaining")
    PIPELINE_FIELD_NUMBER: _ClassVar[int]
    REPAIRS_FIELD_NUMBER: _ClassVar[int]
    REMAINING_FIELD_NUMBER: _ClassVar[int]
    pipeline: Pipeline
    repairs: _containers.RepeatedCompositeFieldContainer[Repair]
    remaining: CheckResponse
    def __init__(self, pipeline: _Optional[_Union[Pipeline, _Mapping]] = ..., repairs: _Optional[_Iterable[_Union[Repair, _Mapping]]] = ..., remaining: _Optional[_Union[CheckResponse, _Mapping]] = ...) -> None: ...

class Repair(_message.Message):
    __slots__ = ("task", "change")
    TASK_FIELD_NUMBER: _ClassVar[int]
    CHANGE_FIELD_NUMBER: _ClassVar[int]
    task: str
    change: str
    def __init__(self, task: _Optional[str] = ..., change: _Optional[str] = ...) -> None: ...

class DiffRequest(_message.Message):
    __slots__ = ("pipeline", "to_pipeline", "values", "site", "to_site")
    PIPELINE_FIELD_NUMBER: _ClassVar[int]
    TO_PIPELINE_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    SITE_FIELD_NUMBER: _ClassVar[int]
    TO_SITE_FIELD_NUMBER: _ClassVar[int]
    pipeline: Pipeline
    to_pipeline: Pipeline
    values: Values
    site: Site
    to_site: Site
    def __init__(self, pipeline: _Optional[_Union[Pipeline, _Mapping]] = ..., to_pipeline: _Optional[_Union[Pipeline, _Mapping]] = ..., values: _Optional[_Union[Values, _Mapping]] = ..., site: _Optional[_Union[Site, _Mapping]] = ..., to_site: _Optional[_Union[Site, _Mapping]] = ...) -> None: ...

class DiffResponse(_message.Message):
    __slots__ = ("tasks", "old_fails", "new_fails", "diagnostics")
    TASKS_FIELD_NUMBER: _ClassVar[int]
    OLD_FAILS_FIELD_NUMBER: _ClassVar[int]
    NEW_FAILS_FIELD_NUMBER: _ClassVar[int]
    DIAGNOSTICS_FIELD_NUMBER: _ClassVar[int]
    tasks: _containers.RepeatedCompositeFieldContainer[TaskDiff]
    old_fails: bool
    new_fails: bool
    diagnostics: _containers.RepeatedCompositeFieldContainer[Diagnostic]
    def __init__(self, tasks: _Optional[_Iterable[_Union[TaskDiff, _Mapping]]] = ..., old_fails: bool = ..., new_fails: bool = ..., diagnostics: _Optional[_Iterable[_Union[Diagnostic, _Mapping]]] = ...) -> None: ...

class TaskDiff(_message.Message):
    __slots__ = ("task", "change", "old_error", "new_error", "fields")
    TASK_FIELD_NUMBER: _ClassVar[int]
    CHANGE_FIELD_NUMBER: _ClassVar[int]
    OLD_ERROR_FIELD_NUMBER: _ClassVar[int]
    NEW_ERROR_FIELD_NUMBER: _ClassVar[int]
    FIELDS_FIELD_NUMBER: _ClassVar[int]
    task: str
    change: TaskChange
    old_error: str
    new_error: str
    fields: _containers.RepeatedCompositeFieldContainer[FieldDiff]
    def __init__(self, task: _Optional[str] = ..., change: _Optional[_Union[TaskChange, str]] = ..., old_error: _Optional[str] = ..., new_error: _Optional[str] = ..., fields: _Optional[_Iterable[_Union[FieldDiff, _Mapping]]] = ...) -> None: ...

class FieldDiff(_message.Message):
    __slots__ = ("path", "old_json", "new_json")
    PATH_FIELD_NUMBER: _ClassVar[int]
    OLD_JSON_FIELD_NUMBER: _ClassVar[int]
    NEW_JSON_FIELD_NUMBER: _ClassVar[int]
    path: str
    old_json: str
    new_json: str
    def __init__(self, path: _Optional[str] = ..., old_json: _Optional[str] = ..., new_json: _Optional[str] = ...) -> None: ...

class NeedsRequest(_message.Message):
    __slots__ = ("pipeline", "values", "site")
    PIPELINE_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    SITE_FIELD_NUMBER: _ClassVar[int]
    pipeline: Pipeline
    values: Values
    site: Site
    def __init__(self, pipeline: _Optional[_Union[Pipeline, _Mapping]] = ..., values: _Optional[_Union[Values, _Mapping]] = ..., site: _Optional[_Union[Site, _Mapping]] = ...) -> None: ...

class NeedsResponse(_message.Message):
    __slots__ = ("objects", "images", "peaks", "unknown", "diagnostics")
    OBJECTS_FIELD_NUMBER: _ClassVar[int]
    IMAGES_FIELD_NUMBER: _ClassVar[int]
    PEAKS_FIELD_NUMBER: _ClassVar[int]
    UNKNOWN_FIELD_NUMBER: _ClassVar[int]
    DIAGNOSTICS_FIELD_NUMBER: _ClassVar[int]
    objects: _containers.RepeatedCompositeFieldContainer[NeededObject]
    images: _containers.RepeatedCompositeFieldContainer[NeededImage]
    peaks: _containers.RepeatedCompositeFieldContainer[Peak]
    unknown: _containers.RepeatedScalarFieldContainer[str]
    diagnostics: _containers.RepeatedCompositeFieldContainer[Diagnostic]
    def __init__(self, objects: _Optional[_Iterable[_Union[NeededObject, _Mapping]]] = ..., images: _Optional[_Iterable[_Union[NeededImage, _Mapping]]] = ..., peaks: _Optional[_Iterable[_Union[Peak, _Mapping]]] = ..., unknown: _Optional[_Iterable[str]] = ..., diagnostics: _Optional[_Iterable[_Union[Diagnostic, _Mapping]]] = ...) -> None: ...

class NeededObject(_message.Message):
    __slots__ = ("kind", "name", "keys", "optional", "tasks")
    KIND_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    KEYS_FIELD_NUMBER: _ClassVar[int]
    OPTIONAL_FIELD_NUMBER: _ClassVar[int]
    TASKS_FIELD_NUMBER: _ClassVar[int]
    kind: str
    name: str
    keys: _containers.RepeatedScalarFieldContainer[str]
    optional: bool
    tasks: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, kind: _Optional[str] = ..., name: _Optional[str] = ..., keys: _Optional[_Iterable[str]] = ..., optional: bool = ..., tasks: _Optional[_Iterable[str]] = ...) -> None: ...

class NeededImage(_message.Message):
    __slots__ = ("name", "tasks")
    NAME_FIELD_NUMBER: _ClassVar[int]
    TASKS_FIELD_NUMBER: _ClassVar[int]
    name: str
    tasks: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, name: _Optional[str] = ..., tasks: _Optional[_Iterable[str]] = ...) -> None: ...

class Peak(_message.Message):
    __slots__ = ("resource", "amount", "tasks")
    RESOURCE_FIELD_NUMBER: _ClassVar[int]
    AMOUNT_FIELD_NUMBER: _ClassVar[int]
    TASKS_FIELD_NUMBER: _ClassVar[int]
    resource: str
    amount: str
    tasks: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, resource: _Optional[str] = ..., amount: _Optional[str] = ..., tasks: _Optional[_Iterable[str]] = ...) -> None: ...

class Site(_message.Message):
    __slots__ = ("backends", "namespace", "policy", "defaults", "workspace", "service_account", "limit_ranges")
    BACKENDS_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    POLICY_FIELD_NUMBER: _ClassVar[int]
    DEFAULTS_FIELD_NUMBER: _ClassVar[int]
    WORKSPACE_FIELD_NUMBER: _ClassVar[int]
    SERVICE_ACCOUNT_FIELD_NUMBER: _ClassVar[int]
    LIMIT_RANGES_FIELD_NUMBER: _ClassVar[int]
    backends: _containers.RepeatedScalarFieldContainer[str]
    namespace: str
    policy: bytes
    defaults: Defaults
    workspace: WorkspaceDefaults
    service_account: str
    limit_ranges: str
    def __init__(self, backends: _Optional[_Iterable[str]] = ..., namespace: _Optional[str] = ..., policy: _Optional[bytes] = ..., defaults: _Optional[_Union[Defaults, _Mapping]] = ..., workspace: _Optional[_Union[WorkspaceDefaults, _Mapping]] = ..., service_account: _Optional[str] = ..., limit_ranges: _Optional[str] = ...) -> None: ...

class WorkspaceDefaults(_message.Message):
    __slots__ = ("access_modes", "storage_class")
    ACCESS_MODES_FIELD_NUMBER: _ClassVar[int]
    STORAGE_CLASS_FIELD_NUMBER: _ClassVar[int]
    access_modes: _containers.RepeatedScalarFieldContainer[str]
    storage_class: str
    def __init__(self, access_modes: _Optional[_Iterable[str]] = ..., storage_class: _Optional[str] = ...) -> None: ...

class Pipeline(_message.Message):
    __slots__ = ("file", "specs")
    FILE_FIELD_NUMBER: _ClassVar[int]
    SPECS_FIELD_NUMBER: _ClassVar[int]
    file: bytes
    specs: Specs
    def __init__(self, file: _Optional[bytes] = ..., specs: _Optional[_Union[Specs, _Mapping]] = ...) -> None: ...

class Specs(_message.Message):
    __slots__ = ("pipeline_spec", "platform_spec")
    PIPELINE_SPEC_FIELD_NUMBER: _ClassVar[int]
    PLATFORM_SPEC_FIELD_NUMBER: _ClassVar[int]
    pipeline_spec: _pipeline_spec_pb2.PipelineSpec
    platform_spec: _pipeline_spec_pb2.PlatformSpec
    def __init__(self, pipeline_spec: _Optional[_Union[_pipeline_spec_pb2.PipelineSpec, _Mapping]] = ..., platform_spec: _Optional[_Union[_pipeline_spec_pb2.PlatformSpec, _Mapping]] = ...) -> None: ...

class Values(_message.Message):
    __slots__ = ("inputs", "task_outputs")
    class InputsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _struct_pb2.Value
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_struct_pb2.Value, _Mapping]] = ...) -> None: ...
    class TaskOutputsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _struct_pb2.Struct
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ...) -> None: ...
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    TASK_OUTPUTS_FIELD_NUMBER: _ClassVar[int]
    inputs: _containers.MessageMap[str, _struct_pb2.Value]
    task_outputs: _containers.MessageMap[str, _struct_pb2.Struct]
    def __init__(self, inputs: _Optional[_Mapping[str, _struct_pb2.Value]] = ..., task_outputs: _Optional[_Mapping[str, _struct_pb2.Struct]] = ...) -> None: ...

class Defaults(_message.Message):
    __slots__ = ("run_as_user", "run_as_group", "run_as_non_root", "host_users")
    RUN_AS_USER_FIELD_NUMBER: _ClassVar[int]
    RUN_AS_GROUP_FIELD_NUMBER: _ClassVar[int]
    RUN_AS_NON_ROOT_FIELD_NUMBER: _ClassVar[int]
    HOST_USERS_FIELD_NUMBER: _ClassVar[int]
    run_as_user: int
    run_as_group: int
    run_as_non_root: bool
    host_users: bool
    def __init__(self, run_as_user: _Optional[int] = ..., run_as_group: _Optional[int] = ..., run_as_non_root: bool = ..., host_users: bool = ...) -> None: ...

class Diagnostic(_message.Message):
    __slots__ = ("severity", "field", "message", "task")
    SEVERITY_FIELD_NUMBER: _ClassVar[int]
    FIELD_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    TASK_FIELD_NUMBER: _ClassVar[int]
    severity: Severity
    field: str
    message: str
    task: str
    def __init__(self, severity: _Optional[_Union[Severity, str]] = ..., field: _Optional[str] = ..., message: _Optional[str] = ..., task: _Optional[str] = ...) -> None: ...

class Finding(_message.Message):
    __slots__ = ("rule", "severity", "message", "help", "task", "location", "origin", "tasks", "stage", "backends", "fixable")
    RULE_FIELD_NUMBER: _ClassVar[int]
    SEVERITY_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    HELP_FIELD_NUMBER: _ClassVar[int]
    TASK_FIELD_NUMBER: _ClassVar[int]
    LOCATION_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    TASKS_FIELD_NUMBER: _ClassVar[int]
    STAGE_FIELD_NUMBER: _ClassVar[int]
    BACKENDS_FIELD_NUMBER: _ClassVar[int]
    FIXABLE_FIELD_NUMBER: _ClassVar[int]
    rule: str
    severity: Severity
    message: str
    help: str
    task: str
    location: Location
    origin: Location
    tasks: _containers.RepeatedScalarFieldContainer[str]
    stage: str
    backends: _containers.RepeatedScalarFieldContainer[str]
    fixable: bool
    def __init__(self, rule: _Optional[str] = ..., severity: _Optional[_Union[Severity, str]] = ..., message: _Optional[str] = ..., help: _Optional[str] = ..., task: _Optional[str] = ..., location: _Optional[_Union[Location, _Mapping]] = ..., origin: _Optional[_Union[Location, _Mapping]] = ..., tasks: _Optional[_Iterable[str]] = ..., stage: _Optional[str] = ..., backends: _Optional[_Iterable[str]] = ..., fixable: bool = ...) -> None: ...

class Location(_message.Message):
    __slots__ = ("field", "line", "column")
    FIELD_FIELD_NUMBER: _ClassVar[int]
    LINE_FIELD_NUMBER: _ClassVar[int]
    COLUMN_FIELD_NUMBER: _ClassVar[int]
    field: str
    line: int
    column: int
    def __init__(self, field: _Optional[str] = ..., line: _Optional[int] = ..., column: _Optional[int] = ...) -> None: ...
