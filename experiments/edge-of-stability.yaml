# yaml-language-server: $schema=../schema.json
version: 1
description: >
  The edge of stability (Cohen et al., 2021): under full-batch descent, the Hessian's largest eigenvalue rises to
  2/rate and stays there. It takes seconds.

sweep:
  rate: [6, 8, 10]

datasets:
  digits: {use: mnist}
  train: {use: sample, from: digits, n: 1000, n_test: 1000}
models:
  net: {use: mlp, hidden: [64, 64], activation: tanh, parameterization: ntk}
solvers:
  whole: {use: gradient_descent, model: net, data: train, loss: squared, rate: $rate, time: 24000, checkpoints: 40}
bounds:
  sharp: {use: sharpness, run: whole}
analyses:
  edge: {use: compute, from: sharp, columns: {limit: 2 / rate, ratio: top_eigenvalue / limit}}
plots:
  sharpening: {use: line, from: edge, x: t, y: [top_eigenvalue, limit], color: rate, y_label: largest eigenvalue}
