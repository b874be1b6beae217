# yaml-language-server: $schema=../schema.json
version: 1
description: >
  Figure 3 of ul Abdeen et al.: test error over the sample size and the Lipschitz constant. It finds where training
  with gradients overtakes training without. It takes seconds.

sweep:
  lambda: [0.1, 0.001]
  stretch: [1, 2, 3, 3.5, 4, 4.5, 5, 6]
  n: [3, 5, 10, 20, 30, 50, 100]
  seed: {range: 100}
  method: [sobolev, plain]

datasets:
  points: {use: function, name: styblinski_tang, n: $n, n_test: 20, stretch: $stretch, seed: $seed}
models:
  kernel: {use: gaussian, length: 1}
solvers:
  sobolev: {use: kernel_ridge, model: kernel, data: points, lambda: $lambda, beta: 1}
  plain: {use: kernel_ridge, model: kernel, data: points, lambda: $lambda, beta: 0}
analyses:
  means: {use: summarize, from: [sobolev, plain, points], over: [seed], columns: [sobolev.rmse, plain.rmse, lipschitz]}
  ratios:
    use: compute
    from: means
    columns: {lipschitz: lipschitz_max, ratio: sobolev_rmse_mean / plain_rmse_mean}
  threshold: {use: crossover, from: ratios, over: [stretch], x: lipschitz, y: ratio}
  enough_data: {use: crossover, from: ratios, over: [n], x: n, y: ratio}
plots:
  error: {use: heatmap, from: [$method, points], where: lambda == 0.1, x: n, y: lipschitz, color: rmse, panel: method, over: [seed], log_color: true}
  ratio: {use: heatmap, from: ratios, x: n, y: lipschitz, color: ratio, panel: lambda, level: 1, log_color: true}
