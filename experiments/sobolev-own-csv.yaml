# yaml-language-server: $schema=../schema.json
version: 1
description: >
  Sobolev training on your own CSV of outputs and gradients: kernel ridge regression, with settings that you choose.
  The gradients helped if the ratio in the table verdict is below 1. The files here are made up, from the formula for
  the deflection of a loaded beam. It takes a moment.

sweep:
  lambda: [1e-4, 1e-6, 1e-8]

datasets:
  runs:
    use: table
    path: sobolev-own-csv/train.csv
    test: sobolev-own-csv/test.csv
    target: deflection
    features: [length, depth, load]
    gradients: [d_length, d_depth, d_load]
models:
  # A good first length for a feature is about its range.
  kernel: {use: gaussian, length: [2, 0.1, 10]}
solvers:
  with_gradients: {use: kernel_ridge, model: kernel, data: runs, lambda: $lambda, beta: 0.01, predictions: true}
  values_only: {use: kernel_ridge, model: kernel, data: runs, lambda: $lambda, beta: 0}
analyses:
  verdict:
    use: compute
    from: [with_gradients, values_only]
    columns:
      with: with_gradients.rmse
      without: values_only.rmse
      ratio: with / without
plots:
  errors: {use: line, from: verdict, x: lambda, y: [with, without], log_x: true, log_y: true, y_label: test RMSE}
