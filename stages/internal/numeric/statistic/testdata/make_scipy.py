"""Writes scipy.json, SciPy's answers for the tests of this package."""

import json
from pathlib import Path

import numpy as np
from scipy import optimize, stats


def tight(function: object, start: object, args: object = (), disp: int = 0) -> object:
    return optimize.fmin(function, start, args, xtol=1e-11, ftol=1e-13, maxiter=99999, maxfun=99999, disp=disp)


rng = np.random.default_rng(0)
pairs, maxima = [], []
for n, levels in ((2, 1000), (9, 3), (60, 5), (200, 1000)):
    x = rng.integers(0, levels, n)
    y = x // 2 + rng.integers(0, levels, n)
    answers = [stats.kendalltau(x, y), stats.spearmanr(x, y), stats.pearsonr(x, y)]
    pairs.append({"X": x.tolist(), "Y": y.tolist(), "Want": [a.statistic for a in answers]})
for n, shape, digits in ((50, 3.0, 9), (120, 1.8, 9), (100, 4.0, 2)):  # rounding to two digits makes ties
    x = stats.weibull_max.rvs(shape, 2, 0.5, n, random_state=rng).round(digits)
    fit = stats.weibull_max.fit(x, shape, loc=2.1, scale=0.5, optimizer=tight)
    test = stats.kstest(x, stats.weibull_max(*fit).cdf)
    maxima.append({"X": x.tolist(), "Want": [*fit, test.statistic, test.pvalue]})
Path(__file__).with_name("scipy.json").write_text(json.dumps({"Pairs": pairs, "Maxima": maxima}) + "\n")
