# yaml-language-server: $schema=../schema.json
version: 1
description: >
  Figures A.6 and A.7 of Chen et al. (2023): suprema estimated from the maxima of 50 families of resamples. It fits
  u2, the kernel's trace, and one entry of the kernel. It takes minutes. A family has 100 resamples. For the paper's
  1000, add --set bounds.maxima.resamples=1000.

sweep:
  family: {range: 50}
  quantity: [u2, trace, entry]

datasets:
  digits: {use: mnist, classes: [1, 7]}
  train: {use: sample, from: digits, n: 1000, replace: true}
models:
  net: {use: mlp, hidden: [100], activation: softplus, parameterization: ntk, bias: false}
solvers:
  flow: {use: gradient_flow, model: net, data: train, loss: logistic, time: 1000, checkpoints: 1}
bounds:
  maxima: {use: loss_path_kernel, run: flow, resamples: 100, terms: [u2, trace], seed: $family}
analyses:
  u2: {use: extreme_value, from: maxima, over: [family], column: u2}
  trace: {use: extreme_value, from: maxima, over: [family], column: trace}
  entry: {use: extreme_value, from: maxima, over: [family], column: entry}
  fits: {use: compute, from: $quantity}
plots:
  u2_fit: {use: line, from: u2.density, x: x, y: [observed, density], x_label: largest u2 in a family}
  trace_fit: {use: line, from: trace.density, x: x, y: [observed, density], x_label: largest trace in a family}
  entry_fit: {use: line, from: entry.density, x: x, y: [observed, density], x_label: "largest K(z₁, z₂) in a family"}
