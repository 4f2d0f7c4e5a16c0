"""What the binary gives `python -c`. Standard input has a line of JSON with the other modules."""

import sys

# With `-c`, Python would import a `json.py` of the working folder in the place of its own.
sys.path[:] = filter(None, sys.path)
# A task's methods call `inspect.stack()`, which searches all modules for each frame whose file is no
# module's `__file__`. That would triple the time.
__file__ = "<string>"


def start() -> None:
    import json
    import types

    request = json.loads(sys.stdin.readline())
    sys.modules["_kfpod_tracer"] = package = types.ModuleType("_kfpod_tracer")
    package.__path__ = []
    for name, source in request["modules"]:
        module = types.ModuleType(f"{package.__name__}.{name}")
        file = module.__file__ = f"<kfpod>/{name}.py"
        module.__package__, sys.modules[module.__name__] = package.__name__, module
        exec(compile(source, file, "exec"), vars(module))
    module.main(request)


if __name__ == "__main__":
    start()
