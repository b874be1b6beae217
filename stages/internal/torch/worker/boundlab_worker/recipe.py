"""Loads the user's file, and builds the module."""

from __future__ import annotations

import importlib.machinery
import importlib.util
import os
import random
import sys
import sysconfig
import types
from typing import Any

import torch
from torch import nn

from boundlab_worker import Refusal


def seed_everything(seed: int, device: torch.device) -> None:
    """Seeds each generator that a module may draw from."""
    if device.type == "cpu":
        torch.default_generator.manual_seed(seed)  # torch.manual_seed takes as long as a small step.
    else:
        torch.manual_seed(seed)
    random.seed(seed)
    if "numpy" in sys.modules:
        sys.modules["numpy"].random.seed(seed % 2**32)


def is_installed(path: str) -> bool:
    """Reports whether a file belongs to Python or to an installed package, and so not to the user."""
    libraries = (sysconfig.get_path("stdlib") + os.sep, os.path.dirname(torch.__file__))
    return "site-packages" in path or "dist-packages" in path or path.startswith(libraries)


def distrust_bytecode() -> None:
    """Compiles the user's modules afresh. Python would miss an edit that keeps a file's size and time."""
    usual = importlib.machinery.SourceFileLoader.get_code

    def get_code(loader: importlib.machinery.SourceFileLoader, name: str) -> types.CodeType | None:
        if is_installed(loader.path):
            return usual(loader, name)
        return loader.source_to_code(loader.get_data(loader.path), loader.path)

    setattr(importlib.machinery.SourceFileLoader, "get_code", get_code)


def find_device(name: str) -> torch.device:
    """Computes on the device and copies to and from it, so that one that does not work is refused at once."""
    try:
        return torch.zeros(1, device=name).add(1).cpu().to(name).device
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise Refusal(f"PyTorch {torch.__version__} cannot use the device {name!r}: {cause}") from None


class Recipe:
    """The user's function with its arguments, as worker.Recipe is in Go."""

    def __init__(self, file: str, build: str, args: dict[str, Any], seed: int, device: str) -> None:
        self.args = args
        self.seed = seed
        self.device = find_device(device)
        self.name = f"{build} in {os.path.basename(file)}"
        self.preloaded = set(sys.modules)
        seed_everything(seed, self.device)  # The file may draw as it is loaded.
        source = load(file)
        if not callable(getattr(source, build, None)):
            own = [
                name for name, value in vars(source).items() if getattr(value, "__module__", None) == source.__name__
            ]
            raise Refusal(
                f"{os.path.basename(file)} has no class or function {build!r}; it defines: {', '.join(own) or 'none'}"
            )
        self.function = getattr(source, build)

    def build(self, trial: torch.Tensor | None = None) -> nn.Module:
        """Returns the module in eval mode. Lazy layers take their sizes from the trial rows, if there are any."""
        torch.set_default_dtype(torch.float32)  # A seed gives the same weights in both precisions.
        seed_everything(self.seed, self.device)
        module = self.function(**self.args)
        if not isinstance(module, nn.Module):
            raise Refusal(f"{self.name} returned a {type(module).__name__}, which is no torch.nn.Module")
        module.eval()
        if trial is not None and is_lazy(module):
            first = next(module.parameters(), torch.zeros(()))
            with torch.no_grad():
                module(trial.to(first.device, first.dtype, copy=True))
        return module

    def imported(self) -> list[str]:
        """Lists the files of the user's modules."""
        names = [name for name in list(sys.modules) if name not in self.preloaded]
        generated = ("torch.", "_remote_module")  # PyTorch writes these to temporary files.
        paths = [
            getattr(sys.modules[name], "__dict__", {}).get("__file__")
            for name in names
            if not name.startswith(generated)
        ]
        return [path for path in paths if isinstance(path, str) and path.endswith(".py") and not is_installed(path)]


def load(file: str) -> types.ModuleType:
    """Imports a file as if from its own folder."""
    distrust_bytecode()
    sys.argv = [file]
    sys.path.insert(0, os.path.dirname(os.path.realpath(file)))
    name = os.path.splitext(os.path.basename(file))[0]
    if name in sys.modules:
        name = "boundlab_" + name
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def is_lazy(module: nn.Module) -> bool:
    return any(nn.parameter.is_lazy(tensor) for tensor in [*module.parameters(), *module.buffers()])
