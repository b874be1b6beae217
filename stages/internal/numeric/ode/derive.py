"""Searches for the stabilized Runge-Kutta pairs, and prints them: `python derive.py | gofmt > stabilized.go`.

A pair has order five, and damps y' = λy for steps out to hλ = -reach. The freedom that is left goes to a small
sixth-order error, and to staying on the slow path of a stiff problem. Needs NumPy and SciPy. The search is local, so
another machine may find other pairs: ode_test.go checks what is claimed of them.
"""

from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np
from scipy.optimize import least_squares

PAIRS = [(8, 10.0), (11, 23.0)]  # stages and reach
DAMPING = 0.75
Array: TypeAlias = np.ndarray


def times(a: Array, x: Array) -> Array:
    return np.einsum("...ij,...j->...i", a, x)


def forests(branches: list[tuple[int, Array, int]], order: int, weights: Array, density: int) -> Iterator[tuple[Array, int]]:
    if order == 0:
        yield weights, density
    for i, (size, factor, own) in enumerate(branches):
        if size <= order:
            yield from forests(branches[i:], order - size, weights * factor, density * own)


def conditions(a: Array, top: int) -> list[tuple[Array, Array]]:
    """Butcher's conditions `left @ b == right` for each order up to top. The last row of a is b."""
    branches: list[tuple[int, Array, int]] = []
    found = []
    for order in range(1, top + 1):
        trees = list(forests(branches, order - 1, np.ones(a.shape[:-1]), order))
        branches += [(order, times(a, weights), density) for weights, density in trees]
        found.append((np.stack([weights for weights, _ in trees], -2), np.array([1 / density for _, density in trees])))
    return found


def respond(a: Array, z: Array, source: Array) -> Array:
    """The stages of y' = λy at each z = hλ, when each stage also gets its source."""
    stages = np.zeros((*a.shape[:-1], len(z)))
    for i in range(a.shape[-1]):
        stages[..., i, :] = source[..., i, None] + z * np.einsum("...j,...jz->...z", a[..., i, :i], stages[..., :i, :])
    return stages


def stray(a: Array, z: Array, power: int) -> Array:
    """How far the stages stray from a slow path t^power/power (Prothero and Robinson)."""
    c = a.sum(-1)
    return respond(a, z, times(a, c ** (power - 1)) - c**power / power)


def slopes(f: Callable[[Array], Array], x: Array) -> Array:
    return (f(x + 1e-7 * np.eye(len(x))) - f(x - 1e-7 * np.eye(len(x)))).T / 2e-7


def tableau(stages: int, reach: float) -> Array:
    rows, columns = np.tril_indices(stages + 1, -1)

    def matrix(x: Array) -> Array:
        a = np.zeros((*x.shape[:-1], stages + 1, stages + 1))
        a[..., rows, columns] = x
        return a

    def misses(x: Array) -> Array:
        """Order five follows from these, which give every stage but the first order two, and keep that one's error out."""
        a = matrix(x)
        b, c, back = a[..., -1, :], a.sum(-1), a.swapaxes(-1, -2)
        square = times(a, c**2)
        sums = [(c**k, k + 1) for k in range(5)] + [(square, 12), (c * square, 15), (times(a, c**3), 20), (times(a, square), 60)]
        leaks = [b, times(back, b), times(back, b * c), times(back, times(back, b))]
        scalars = [(b * weights).sum(-1) - 1 / density for weights, density in sums] + [leak[..., 1] for leak in leaks]
        return np.concatenate([np.stack(scalars, -1), (times(a, c) - c**2 / 2)[..., 2:-1]], -1)

    def costs(x: Array) -> Array:
        a = matrix(x)
        (sixth, values), c = conditions(a, 6)[-1], a.sum(-1)
        growth = abs(respond(a, z, np.ones_like(c)))
        return np.concatenate([
            firmness * misses(x), 100 * (times(sixth, a[..., -1, :]) - values), 0.01 * x, c - c.clip(0, 1),
            10 * np.maximum(growth[..., -1, :] - np.maximum(1.02 * np.exp(z), DAMPING), 0), 0.1 * np.maximum(growth.max(-1) - 1.5, 0),
            3 * stray(a, z, 2)[..., -1, :], stray(a, z, 3)[..., -1, :],
        ], -1)

    x = np.diff(np.linspace(0, 1, stages + 1) ** 2)[columns] * np.random.default_rng(0).normal(1, 0.3, len(rows))
    for firmness, share in [(100, share) for share in np.linspace(0.3, 1, 8)] + [(10**k, 1) for k in range(3, 8)]:
        z = -share * reach * (1 - np.cos(np.linspace(0, np.pi, 8 * stages))) / 2
        x = least_squares(costs, x, lambda x: slopes(costs, x), method="lm", max_nfev=100).x
    for _ in range(3):
        x -= np.linalg.lstsq(slopes(misses, x), misses(x))[0]
    return matrix(x)


def fit(exact: tuple[Array, Array], wishes: list[tuple[Array, Array | float]]) -> Array:
    """The weights that meet the exact equations, and the others as nearly as they then can."""
    left = np.concatenate([m for m, _ in wishes])
    right = np.concatenate([np.broadcast_to(value, len(m)) for m, value in wishes])
    base, free = np.linalg.lstsq(*exact)[0], np.linalg.svd(exact[0])[2][np.linalg.matrix_rank(exact[0]) :].T
    return base + free @ np.linalg.lstsq(left @ free, right - left @ base)[0]


def finish(a: Array, reach: float) -> tuple[Array, Array]:
    """The weights of the error estimate, and of the quartic term of the dense output."""
    *low, (fifth, values) = conditions(a, 5)
    left, z, unit = np.concatenate([m for m, _ in low]), -np.linspace(1, reach, 60), np.eye(len(a))
    stiff, strayed = (z * respond(a, z, np.ones(len(a)))).T, (z * stray(a, z, 2)).T
    # On the slow path of a linear problem, the estimate is Dormand and Prince's.
    error = fit((np.r_[left, fifth[-1:]], np.r_[np.zeros(len(left)), 97 / 120000]), [(30 * fifth, 3 * values), (0.03 * stiff, 0), (strayed, 0)])
    half = np.concatenate([right / 2 ** (order + 1) for order, (_, right) in enumerate(low)])
    # Once the steps have settled off the slow path, a step should lie as much on one side of it as on the other.
    settled = strayed @ a[-1] / -(stiff @ a[-1])
    bias, ends = strayed + settled[:, None] * stiff, a[-1] / 2 + (unit[0] - unit[-1]) / 8
    mean = a[-1] / 2 + (unit[0] - unit[-1]) / 12 - 16 * ends / 30
    unbiased = (100 * 16 / 30 * bias, -100 * (settled + bias @ mean))
    middle = fit((left, half), [(300 * fifth, 300 * values / 32), (0.1 * stiff, -0.1), (3 * strayed, 0), (0.01 * unit, 0), unbiased])
    return error, 16 * (middle - ends)


def literal(numbers: Array) -> str:
    return "{" + ", ".join(repr(float(x)) for x in numbers) + "}"


def main() -> None:
    print("// Code generated by derive.py. DO NOT EDIT.\n\npackage ode\n\nvar stabilized = []pair{")
    for stages, reach in PAIRS:
        a = tableau(stages, reach)
        error, dense = finish(a, reach)
        print(f"{{\nreach: {reach},\nstages: [][]float64{{", *(literal(row[:i]) + "," for i, row in enumerate(a) if i), "},", sep="\n")
        print(f"errors: []float64{literal(error)},\ndense: []float64{literal(dense)},\n}},")
    print("}")


if __name__ == "__main__":
    main()
