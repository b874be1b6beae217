# yaml-language-server: $schema=../schema.json
version: 1
description: >
  Your own network, from model.py to its bounds: a small transformer in PyTorch learns MNIST's ones and sevens.
  holdout guarantees its error. The loss path kernel estimates a bound on its generalization gap. It needs a python3
  with PyTorch. It takes under a minute.

datasets:
  digits: {use: mnist, classes: [1, 7], normalize: standard}
  train: {use: sample, from: digits, n: 500}
models:
  # Add device: cuda for a GPU, or python: .venv/bin/python for another Python.
  net: {use: torch, file: transformer/model.py, build: Transformer, args: {width: 16, heads: 2, layers: 1}}
solvers:
  descent: {use: gradient_descent, model: net, data: train, loss: logistic, rate: 0.4, steps: 40}
bounds:
  holdout: {use: holdout, run: descent}
  # With dropout, or with adam, u1 is NULL and the bound rests on u2.
  lpk: {use: loss_path_kernel, run: descent, resamples: 4}
plots:
  errors: {use: line, from: [descent, holdout], x: t, y: [error_bound, test_error, train_error], y_label: error}
  losses: {use: line, from: lpk, x: t, y: [loss_bound, test_loss, train_loss], y_label: logistic loss}
