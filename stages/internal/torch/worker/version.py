"""Prints PyTorch's version, or nothing if it is not installed. Importing it would take seconds."""

import sys

sys.path[:] = [folder for folder in sys.path if folder]  # A file in the spec's folder must not hide a library.

import importlib.util
import os
import runpy

package = importlib.util.find_spec("torch")
if package and package.origin:
    print("\ntorch==" + runpy.run_path(os.path.join(os.path.dirname(package.origin), "version.py"))["__version__"])
