# yaml-language-server: $schema=../schema.json
version: 1
description: >
  Theorems 4 and 5 of Chen et al. (2023): the loss path kernel bound under stochastic gradient flow. A network learns
  MNIST's ones and sevens from 200 batches of 100 rows. It takes seconds.

datasets:
  digits: {use: mnist, classes: [1, 7]}
  train: {use: sample, from: digits, n: 1000, replace: true}
models:
  net: {use: mlp, hidden: [100], activation: softplus, parameterization: ntk, bias: false}
solvers:
  flow: {use: stochastic_gradient_flow, model: net, data: train, loss: logistic, time: 1000, interval: 5, batch_size: 100, checkpoints: 20}
bounds:
  lpk: {use: loss_path_kernel, run: flow, resamples: 20, delta: 0.01, loss_range: 1}
  score: {use: gene, run: flow}
analyses:
  machine: {use: kernel_machine, run: flow}
plots:
  terms: {use: line, from: [lpk, score], x: t, y: [u1, u_sgd, u2, gap], log_y: true}
  losses: {use: line, from: machine, where: split == "test", x: t, y: [loss, kernel_machine], color: row}
