# yaml-language-server: $schema=../schema.json
version: 1
description: >
  Figure A.5 of Chen et al. (2023): the loss path kernel bound on CIFAR-10's cats and dogs. The network is
  3072-100-100-1. It takes seconds, after a download of 170 MB.

datasets:
  images: {use: cifar10, classes: [cat, dog]}
  train: {use: sample, from: images, n: 1000, replace: true}
models:
  net: {use: mlp, hidden: [100, 100], activation: softplus, parameterization: ntk, bias: false}
solvers:
  flow: {use: gradient_flow, model: net, data: train, loss: logistic, time: 3000, checkpoints: 20}
bounds:
  lpk: {use: loss_path_kernel, run: flow, resamples: 20, delta: 0.01, loss_range: 1}
plots:
  gap: {use: line, from: lpk, x: t, y: [rademacher, gap]}
  losses: {use: line, from: lpk, x: t, y: [loss_bound, test_loss, train_loss], y_label: logistic loss}
