"""The worker's loop. Each message names a method of Worker, and holds its arguments."""

from __future__ import annotations

import faulthandler
import json
import os
import sys
import traceback
from typing import Any

import torch
from torch import Tensor

from boundlab_worker import Refusal
from boundlab_worker.anatomy import sum_of_paths
from boundlab_worker.descent import RULES
from boundlab_worker.hessian import hessian_products
from boundlab_worker.network import Network, Task, arrays_of, flatten, unflatten
from boundlab_worker.recipe import Recipe, is_lazy, seed_everything
from boundlab_worker.rows import Store, mean_gradient
from boundlab_worker.survey import describe, require_same, survey
from boundlab_worker.tangent import Tangents, lacks_memory
from boundlab_worker.wire import Wire

Picked = dict[str, Any]  # the arguments of Store.pick


class Worker:
    """Holds one module, with the state and the rows that it was last sent."""

    def __init__(self, wire: Wire) -> None:
        self.wire = wire
        self.lengths: list[Tensor] = []  # of the steps since the last answer

    # These set things up, or change what the worker holds. They give no answer.

    def open(self, threads: int, **recipe: Any) -> None:  # noqa: ANN401
        torch.set_num_threads(threads)
        torch.set_deterministic_debug_mode("warn")
        torch.utils.deterministic.fill_uninitialized_memory = False
        torch.backends.mha.set_fastpath_enabled(False)  # It would score another function than gradients see.
        self.recipe = Recipe(**recipe)

    def set_task(self, shape: list[int], targets: list[float], outputs: int, loss: str) -> None:
        trial = self.wire.fill(torch.empty(len(targets), *shape, dtype=torch.float64))
        self.task = Task(trial, torch.tensor(targets, dtype=torch.float64), outputs, loss)

    def prepare(self, double: bool, chunk: int, two_modes: bool) -> None:
        dtype = torch.float64 if double else torch.float32
        self.network = Network(self.recipe.build(self.task.trial), self.task, self.recipe.device, dtype, chunk)
        self.store = Store(self.network)
        self.two_modes = two_modes

    def prepare_tangents(self, pass_numbers: int, held_numbers: int) -> None:
        self.network.set_mode(False)
        self.tangents = Tangents(self.network, pass_numbers, held_numbers)

    def set_rows(self, first: int, count: int) -> None:
        self.wire.fill(self.store.room(first, count))

    def set_state(self) -> None:
        self.wire.fill(self.network.state)

    def restore(self) -> None:
        self.network.restore()

    def set_slots(self, count: int) -> None:
        self.slots = self.wire.fill(self.network.empty(count, self.network.trainable))
        self.slot_arrays = [unflatten(slot, self.network.weights) for slot in self.slots]

    def set_directions(self, count: int) -> None:
        self.directions = self.wire.fill(self.network.empty(count, self.network.trainable))

    def step(
        self, rows: Picked, seed: int, rule: str, settings: dict[str, float], number: int, rate: float, measure: bool
    ) -> None:
        """Takes one step of descent. With measure it also notes the step's length, which costs two copies."""
        gradient = self.training_gradient(rows, seed)
        weights = self.network.weights
        with torch.no_grad():
            before = flatten(weights, self.network.dtype) if measure else None
            RULES[rule](settings, number, rate, weights, gradient, self.slot_arrays)
            if before is not None:
                self.lengths.append(before.sub_(flatten(weights, self.network.dtype)).abs_().sum())

    def training_gradient(self, rows: Picked, seed: int) -> list[Tensor]:
        examples = self.store.pick(**rows)
        self.network.set_mode(True)
        seed_everything(seed, self.network.device)
        return mean_gradient(self.network, examples, len(examples) if self.two_modes else self.network.chunk)

    # These answer.

    def loaded(self) -> None:
        self.wire.answer(version=torch.__version__, imported=self.recipe.imported())

    def count(self, weights_given: bool) -> None:
        module = self.recipe.build()
        require_same(module, self.recipe.build(), weights_given)
        if is_lazy(module):
            self.wire.answer(parameters=None)
        else:
            self.wire.answer(parameters=sum(w.numel() for w in module.parameters() if w.requires_grad))

    def survey(self, with_weights: bool) -> None:
        module = self.recipe.build(self.task.trial)
        tensors = describe(module)
        weights = []
        if with_weights:  # They are taken first, since the survey changes them.
            weights.append(flatten([tensor.cpu() for _, tensor in arrays_of(module)], torch.float64))
        double = any(weight.dtype == torch.float64 for weight in module.parameters())
        network = Network(module, self.task, self.recipe.device, torch.float64 if double else torch.float32, 1)
        self.wire.answer(*weights, tensors=tensors, **survey(network))

    def outputs(self, rows: Picked) -> None:
        self.network.set_mode(False)
        examples = self.store.pick(**rows)
        chunks = examples.chunks(self.network.scored_together(len(examples)))
        self.wire.answer(torch.cat([self.network.outputs(x) for x, _ in chunks]))

    def gradient(self, rows: Picked) -> None:
        self.network.set_mode(False)
        examples = self.store.pick(**rows)
        gradient = mean_gradient(self.network, examples, self.network.scored_together(len(examples)))
        self.wire.answer(flatten(gradient, self.network.dtype))

    def mean_of_gradients(self, rows: Picked) -> None:
        """Averages the rows' own gradients. It differs from gradient only where rows see each other."""
        self.network.set_mode(False)
        with self.network.rows_apart():
            gradient = mean_gradient(self.network, self.store.pick(**rows), self.network.chunk)
        self.wire.answer(flatten(gradient, self.network.dtype))

    def step_gradient(self, rows: Picked, seed: int) -> None:
        gradient = self.training_gradient(rows, seed)
        self.wire.answer(flatten(gradient + self.network.fixed(), self.network.dtype))

    def stepped(self) -> None:
        """Gives the state and the slots after some steps, and the steps' lengths if those were measured."""
        self.network.store()
        lengths = [torch.stack(self.lengths)] if self.lengths else []
        self.wire.answer(self.network.state, self.slots, *lengths)
        self.lengths = []

    def norms(self, rows: Picked) -> None:
        self.network.set_mode(False)
        self.wire.answer(self.tangents.norms(self.store.pick(**rows)))

    def kernel(self, rows: Picked, left: int) -> None:
        """Pairs the first rows with the rest, or with themselves if there are no more."""
        self.network.set_mode(False)
        examples = self.store.pick(**rows)
        right = examples[left:] if left < len(examples) else None
        self.wire.answer(self.tangents.kernel(examples[:left], right))

    def hessian_times(self, rows: Picked) -> None:
        self.network.set_mode(False)
        products = torch.zeros_like(self.directions)
        for index, part in hessian_products(self.network, self.store.pick(**rows), self.directions):
            products[index] += part
        self.wire.answer(products)

    def paths(self) -> None:
        self.network.set_mode(False)
        self.wire.answer(torch.tensor([sum_of_paths(self.network)], dtype=torch.float64))


def is_plumbing(frame: traceback.FrameSummary) -> bool:
    """Reports whether a frame is ours or one of PyTorch's wrappers, and so tells the user nothing."""
    wrappers = ("_wrapped_call_impl", "_call_impl", "decorate_context")
    return frame.filename.startswith(("<boundlab_worker", "<frozen")) or frame.name in wrappers


def explain(error: BaseException, task: Task | None) -> str:
    """Returns a line that says what went wrong, and then the user's traceback."""
    if isinstance(error, Refusal):
        return str(error)
    report = traceback.TracebackException.from_exception(error)
    frames = [frame for frame in report.stack if not is_plumbing(frame)]
    report.stack = traceback.StackSummary.from_list(frames)
    summary = f"{type(error).__name__}: {error}".strip().partition("\n")[0]
    if lacks_memory(error):
        summary = "PyTorch ran out of memory: lower batch_size, the model's size or --jobs"
    elif "indices" in summary and "scalar types: Long" in summary:
        summary = "rows arrive as floating-point numbers, so an embedding needs x.long()"
    elif torch.get_default_dtype() == torch.float64 and "double" in summary.lower() and "float" in summary.lower():
        summary = "the run is in float64, as asked or because float32 is too coarse for it"
        summary += ": leave out .float(), and register constants as buffers"
    elif task and isinstance(error, RuntimeError):
        summary += f"; a row has the shape {list(task.trial.shape[1:])}"
    details = "".join(report.format()).strip()
    return summary if details == summary else summary + "\n" + details


def serve() -> None:
    faulthandler.enable()  # A crash then leaves a traceback too.
    wire = Wire()
    worker = Worker(wire)
    try:
        for line in wire.questions:
            method, arguments = json.loads(line)
            getattr(worker, method)(**(arguments or {}))
    except BaseException as error:  # The user's code may also call sys.exit.
        wire.fail(explain(error, getattr(worker, "task", None)))
    finally:
        sys.stderr.flush()
        os._exit(0)  # A thread that the user's code left must not keep it alive.
