# yaml-language-server: $schema=../schema.json
version: 1
description: >
  Figures 2 and A.4 of Chen et al. (2023): gradient flow beside gradient descent and the kernel machine. The data is
  MNIST's ones and sevens. The bound is computed from 20, 50 and 100 resamples, over five seeds. It takes about a
  minute.

sweep:
  seed: {range: 5}

datasets:
  digits: {use: mnist, classes: [1, 7]}
  train: {use: sample, from: digits, n: 1000, replace: true, seed: $seed}
models:
  net: {use: mlp, hidden: [100], activation: softplus, parameterization: ntk, bias: false, seed: $seed}
solvers:
  flow: {use: gradient_flow, model: net, data: train, loss: logistic, time: 1000, checkpoints: 20}
  descent: {use: gradient_descent, model: net, data: train, loss: logistic, rate: 10, time: 1000, checkpoints: 20}
bounds:
  lpk: {use: loss_path_kernel, run: flow, resamples: [20, 50, 100], delta: 0.01, loss_range: 1, seed: $seed}
analyses:
  on_flow: {use: kernel_machine, run: flow}
  on_descent: {use: kernel_machine, run: descent}
  rows:
    use: compute
    from: [on_flow, on_descent]
    where: split == "train"
    columns:
      flow: on_flow.loss
      descent: on_descent.loss
      machine: on_flow.kernel_machine
      flow_minus_machine: flow - machine
      descent_minus_machine: descent - machine
  population:
    use: compute
    from: [lpk, flow]
    columns:
      train_loss: flow.train_loss
      test_loss: flow.test_loss
      bound_from_u1: train_loss + 2 * u1 + confidence
      bound_from_u2: train_loss + 2 * u2 + confidence
  mean: {use: summarize, from: lpk, over: [seed], columns: [train_loss, gap, u1, rademacher]}
plots:
  losses: {use: line, from: rows, where: seed == 0, x: t, y: [flow, descent, machine], color: row, y_label: loss of a training row}
  differences:
    use: line
    from: rows
    where: seed == 0
    x: t
    y: [flow_minus_machine, descent_minus_machine]
    color: row
    y_label: difference in loss
  population_loss:
    use: line
    from: population
    where: resamples == 100
    x: t
    y: [bound_from_u1, bound_from_u2, test_loss, train_loss, test_error]
    over: [seed]
  terms: {use: line, from: lpk, x: t, y: [u1, u2], color: resamples, over: [seed], log_y: true}
  gap: {use: line, from: lpk, x: t, y: [rademacher, gap], color: resamples, over: [seed]}
