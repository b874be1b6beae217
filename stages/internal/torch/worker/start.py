"""What Python is started with. It reads the worker's modules from standard input, so that no file is left behind."""

import sys

sys.path[:] = [folder for folder in sys.path if folder]  # A file in the spec's folder must not hide a library.

import json
import types

for name, source in json.loads(sys.stdin.buffer.readline()):
    module = sys.modules[name] = types.ModuleType(name)
    exec(compile(source, f"<{name}>", "exec"), module.__dict__)
sys.modules["boundlab_worker.serve"].serve()
