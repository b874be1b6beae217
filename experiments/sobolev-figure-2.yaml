# yaml-language-server: $schema=../schema.json
version: 1
description: >
  Figure 2 of ul Abdeen et al.: test error against the Lipschitz constant, with and without gradients. The paper does
  not give λ, so this sweeps it. The constant is raised in two ways, by stretching the function's inputs and by
  scaling its values. Each setting has 100 repeats. It takes seconds.

sweep:
  lambda: [0.1, 0.01, 0.001]
  stretch, amplitude:
    - [1, 1]
    - [1.5, 1]
    - [2, 1]
    - [2.5, 1]
    - [3, 1]
    - [3.5, 1]
    - [4, 1]
    - [4.5, 1]
    - [5, 1]
    - [6, 1]
    - [1, 3]
    - [1, 10]
    - [1, 100]
  seed: {range: 100}

datasets:
  points: {use: function, name: styblinski_tang, n: 30, n_test: 20, stretch: $stretch, amplitude: $amplitude, seed: $seed}
models:
  kernel: {use: gaussian, length: 1}
solvers:
  sobolev: {use: kernel_ridge, model: kernel, data: points, lambda: $lambda, beta: 1}
  plain: {use: kernel_ridge, model: kernel, data: points, lambda: $lambda, beta: 0}
analyses:
  errors:
    use: compute
    from: [sobolev, plain, points]
    columns: {sobolev: sobolev.rmse, plain: plain.rmse}
  means: {use: summarize, from: errors, over: [seed], columns: [sobolev, plain, lipschitz]}
  ratios:
    use: compute
    from: means
    columns: {lipschitz: lipschitz_max, ratio: sobolev_mean / plain_mean}
  by_stretch: {use: crossover, from: ratios, where: amplitude == 1, over: [stretch], x: lipschitz, y: ratio}
  by_amplitude: {use: crossover, from: ratios, where: stretch == 1, over: [amplitude], x: lipschitz, y: ratio}
plots:
  error:
    use: line
    from: errors
    where: amplitude == 1
    x: lipschitz
    y: [sobolev, plain]
    panel: lambda
    over: [seed]
    log_x: true
    log_y: true
    y_label: test RMSE
  ratio: {use: line, from: ratios, where: amplitude == 1, x: lipschitz, y: ratio, color: lambda, log_x: true, y_label: Sobolev error / plain error}
