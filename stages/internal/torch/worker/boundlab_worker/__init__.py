"""Answers boundlab's questions about a PyTorch module. Start at serve.py."""


class Refusal(Exception):
    """A mistake that needs no traceback."""
