"""The pipes to boundlab. A message is a line of JSON, and then the bytes of its arrays."""

from __future__ import annotations

import json
import os
import threading
from typing import Any

import torch

PIECE = 1 << 22  # bytes that are copied at a time


class Wire:
    def __init__(self) -> None:
        # The user's code may print or ask for input, so the pipes move out of its way.
        self.questions = os.fdopen(os.dup(0), "rb")
        self.answers = os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self.buffer = memoryview(bytearray(PIECE))
        self.answers.write(b"\nboundlab worker\n")
        self.answers.flush()

    def staging(self, dtype: torch.dtype) -> torch.Tensor:
        return torch.frombuffer(self.buffer, dtype=dtype)

    def fill(self, array: torch.Tensor) -> torch.Tensor:
        """Reads a contiguous array, on any device."""
        staging = self.staging(array.dtype)
        for piece in array.view(-1).split(len(staging)):
            size = len(piece) * piece.element_size()
            if self.questions.readinto(self.buffer[:size]) != size:
                raise EOFError
            piece.copy_(staging[: len(piece)])
        return array

    def answer(self, *arrays: torch.Tensor, **fields: Any) -> None:  # noqa: ANN401
        self.answers.write(json.dumps(fields).encode() + b"\n")
        for array in arrays:
            staging = self.staging(array.dtype)
            for piece in array.detach().reshape(-1).split(len(staging)):
                staging[: len(piece)].copy_(piece)
                self.answers.write(self.buffer[: len(piece) * piece.element_size()])
        self.answers.flush()

    def fail(self, message: str) -> None:
        # boundlab reads the answer only once it has written its whole question.
        threading.Thread(target=self.discard_questions, daemon=True).start()
        self.answer(error=message)

    def discard_questions(self) -> None:
        while self.questions.read(PIECE):
            pass
