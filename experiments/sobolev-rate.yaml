# yaml-language-server: $schema=../schema.json
version: 1
description: >
  Theorem 1 of ul Abdeen et al.: its rate of learning beside the measured one. As in their Remark 4, λ = n^(−q) with q
  = 1/((1 + 2r)(1 + s)). Here r = 1/2 and s = 0.1. It takes seconds.

sweep:
  n: [25, 50, 100, 200, 400, 800, 1600]
  beta: [0, 1]
  seed: {range: 20}

datasets:
  points: {use: function, name: styblinski_tang, n: $n, n_test: 500, noise: 0.5, gradient_noise: 0.5, seed: $seed}
models:
  kernel: {use: gaussian, length: 1}
solvers:
  fit: {use: kernel_ridge, model: kernel, data: points, lambda: 1, lambda_power: 0.4545, beta: $beta}
bounds:
  theorem: {use: sobolev, run: fit, diameter: 2, value_limit: 13, gradient_limit: 19, capacity_exponent: 0.1, decay: 1}
analyses:
  errors: {use: compute, from: [fit, theorem], columns: {squared_error: rmse * rmse}}
  means: {use: summarize, from: errors, over: [seed], columns: [squared_error, bound]}
  first: {use: select, from: means, over: [n], smallest: n}
  last: {use: select, from: means, over: [n], largest: n}
  exponents:
    use: compute
    from: [first, last]
    columns:
      measured: log(last.squared_error_mean / first.squared_error_mean) / log(last.n / first.n)
      theorem: log(last.bound_mean / first.bound_mean) / log(last.n / first.n)
plots:
  rate: {use: line, from: errors, x: n, y: [squared_error, bound], color: beta, over: [seed], log_x: true, log_y: true}
