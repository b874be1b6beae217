# yaml-language-server: $schema=../schema.json
version: 1
description: >
  PAC-Bayes certificates on MNIST: four problems, each certified from its training rows alone. Each certificate holds
  with probability 0.965. The plot shows it beside the test error. It takes seconds.

sweep:
  problem, classes, rows, noise:
    - [ten classes, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9], 60000, 0]
    - [0 to 4 against 5 to 9, [[0, 1, 2, 3, 4], [5, 6, 7, 8, 9]], 60000, 0]
    - [ones against sevens, [1, 7], 1000, 0]
    - [random labels, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9], 60000, 1]

datasets:
  digits: {use: mnist, classes: $classes}
  train: {use: sample, from: digits, n: $rows, label_noise: $noise}
models:
  net: {use: mlp, hidden: [100], activation: relu, parameterization: standard, bias: true}
bounds:
  certificate: {use: pac_bayes, model: net, data: train, delta: 0.035}
plots:
  errors: {use: scatter, from: certificate, x: [error_bound, test_error], y: problem, x_label: error}
