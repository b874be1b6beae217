# yaml-language-server: $schema=../schema.json
version: 1
description: >
  Experiment I of Chen et al. (2023), the quick one: a 784-100-1 network learns MNIST's ones and sevens by gradient
  flow. The loss path kernel bounds its generalization gap. It takes seconds.

datasets:
  digits: {use: mnist, classes: [1, 7]}
  train: {use: sample, from: digits, n: 1000, replace: true}
models:
  net: {use: mlp, hidden: [100], activation: softplus, parameterization: ntk, bias: false}
solvers:
  flow: {use: gradient_flow, model: net, data: train, loss: logistic, time: 1000, checkpoints: 20}
bounds:
  # The paper treats the logistic loss as if it lay in [0, 1].
  lpk: {use: loss_path_kernel, run: flow, resamples: 20, delta: 0.01, loss_range: 1}
analyses:
  machine: {use: kernel_machine, run: flow}
plots:
  gap: {use: line, from: lpk, x: t, y: [rademacher, gap], title: The bound follows the gap}
  losses: {use: line, from: lpk, x: t, y: [loss_bound, test_loss, train_loss], y_label: logistic loss}
