# yaml-language-server: $schema=../schema.json
version: 1
description: >
  Figure 3 of Chen et al. (2023): does the loss path kernel bound rise as labels become random? It takes about a
  minute.

sweep:
  noise: [0, 0.2, 0.4, 0.6, 0.8, 1]

datasets:
  digits: {use: mnist, classes: [1, 7]}
  train: {use: sample, from: digits, n: 1000, replace: true, label_noise: $noise}
models:
  net: {use: mlp, hidden: [100], activation: softplus, parameterization: ntk, bias: false}
solvers:
  flow: {use: gradient_flow, model: net, data: train, loss: logistic, time: 20000, checkpoints: 20}
bounds:
  lpk: {use: loss_path_kernel, run: flow, resamples: 20, delta: 0.01, loss_range: 1}
analyses:
  last: {use: select, from: lpk, over: [t], largest: t}
plots:
  noise: {use: line, from: last, x: noise, y: [rademacher, gap], x_label: share of labels redrawn}
  over_time: {use: line, from: lpk, x: t, y: rademacher, color: noise}
