"""A buf plugin that writes kfpod's Python bindings on top of KFP's own modules.

grpcio-tools has its generators only inside its protoc, where buf cannot reach them. They also import
the two KFP protos by bare name. Those imports are pointed at the official modules, so that a process
holds one copy of each descriptor and one class for each message.
"""

import re
import sys
import tempfile
from pathlib import Path

from google.protobuf.compiler.plugin_pb2 import CodeGeneratorRequest, CodeGeneratorResponse
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from grpc_tools import protoc

OFFICIAL_PACKAGES = {
    "kubernetes_executor_config_pb2": "kfp.kubernetes",
    "pipeline_spec_pb2": "kfp.pipeline_spec",
}
BARE_IMPORT = re.compile(r"^import (\w+_pb2) as ", re.MULTILINE)


def with_official_imports(source: str) -> str:
    return BARE_IMPORT.sub(lambda bare: f"from {OFFICIAL_PACKAGES[bare[1]]} {bare[0]}", source)


def generate(request: CodeGeneratorRequest) -> CodeGeneratorResponse:
    response = CodeGeneratorResponse(supported_features=CodeGeneratorResponse.FEATURE_PROTO3_OPTIONAL)
    own = [name for name in request.file_to_generate if name.startswith("kfpod/")]
    with tempfile.TemporaryDirectory() as folder:
        descriptors = Path(folder, "descriptors.binpb")
        descriptors.write_bytes(FileDescriptorSet(file=request.proto_file).SerializeToString())
        outputs = [f"--{generator}_out={folder}" for generator in ("python", "pyi", "grpc_python")]
        if protoc.main(["protoc", f"--descriptor_set_in={descriptors}", *outputs, *own]) != 0:
            response.error = "protoc failed"
            return response
        for path in sorted(Path(folder).rglob("*.py*")):
            source = with_official_imports(path.read_text(encoding="utf-8"))
            response.file.add(name=path.relative_to(folder).as_posix(), content=source)
    for package in sorted({name.rpartition("/")[0] for name in own}):
        response.file.add(name=f"{package}/__init__.py", content='"""Written by `make generate`."""\n')
    return response


if __name__ == "__main__":
    answer = generate(CodeGeneratorRequest.FromString(sys.stdin.buffer.read()))
    sys.stdout.buffer.write(answer.SerializeToString())
