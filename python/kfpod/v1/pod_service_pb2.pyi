from google.protobuf import struct_pb2 as _struct_pb2
from kfp.kubernetes import kubernetes_executor_config_pb2 as _kubernetes_executor_config_pb2
from kfp.pipeline_spec import pipeline_spec_pb2 as _pipeline_spec_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Severity(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    SEVERITY_UNSPECIFIED: _ClassVar[Severity]
    SEVERITY_NOTE: _ClassVar[Severity]
    SEVERITY_WARNING: _ClassVar[Severity]
    SEVERITY_ERROR: _ClassVar[Severity]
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
    __slots__ = ("pipeline", "values", "defaults", "tasks", "strict", "namespace", "backend", "policy")
    PIPELINE_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    DEFAULTS_FIELD_NUMBER: _ClassVar[int]
    TASKS_FIELD_NUMBER: _ClassVar[int]
    STRICT_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    BACKEND_FIELD_NUMBER: _ClassVar[int]
    POLICY_FIELD_NUMBER: _ClassVar[int]
    pipeline: Pipeline
    values: Values
    defaults: Defaults
    tasks: _containers.RepeatedScalarFieldContainer[str]
    strict: bool
    namespace: str
    backend: str
    policy: bytes
    def __init__(self, pipeline: _Optional[_Union[Pipeline, _Mapping]] = ..., values: _Optional[_Union[Values, _Mapping]] = ..., defaults: _Optional[_Union[Defaults, _Mapping]] = ..., tasks: _Optional[_Iterable[str]] = ..., strict: bool = ..., namespace: _Optional[str] = ..., backend: _Optional[str] = ..., policy: _Optional[bytes] = ...) -> None: ...

class RenderResponse(_message.Message):
    __slots__ = ("list_json", "diagnostics")
    LIST_JSON_FIELD_NUMBER: _ClassVar[int]
    DIAGNOSTICS_FIELD_NUMBER: _ClassVar[int]
    list_json: str
    diagnostics: _containers.RepeatedCompositeFieldContainer[Diagnostic]
    def __init__(self, list_json: _Optional[str] = ..., diagnostics: _Optional[_Iterable[_Union[Diagnostic, _Mapping]]] = ...) -> None: ...

class CheckRequest(_message.Message):
    __slots__ = ("pipeline", "values", "backend", "policy", "namespace")
    PIPELINE_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    BACKEND_FIELD_NUMBER: _ClassVar[int]
    POLICY_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    pipeline: Pipeline
    values: Values
    backend: str
    policy: bytes
    namespace: str
    def __init__(self, pipeline: _Optional[_Union[Pipeline, _Mapping]] = ..., values: _Optional[_Union[Values, _Mapping]] = ..., backend: _Optional[str] = ..., policy: _Optional[bytes] = ..., namespace: _Optional[str] = ...) -> None: ...

class CheckResponse(_message.Message):
    __slots__ = ("findings", "diagnostics", "backends")
    FINDINGS_FIELD_NUMBER: _ClassVar[int]
    DIAGNOSTICS_FIELD_NUMBER: _ClassVar[int]
    BACKENDS_FIELD_NUMBER: _ClassVar[int]
    findings: _containers.RepeatedCompositeFieldContainer[Finding]
    diagnostics: _containers.RepeatedCompositeFieldContainer[Diagnostic]
    backends: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, findings: _Optional[_Iterable[_Union[Finding, _Mapping]]] = ..., diagnostics: _Optional[_Iterable[_Union[Diagnostic, _Mapping]]] = ..., backends: _Optional[_Iterable[str]] = ...) -> None: ...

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
