# yaml-language-server: $schema=../schema.json
version: 1
description: >
  Tables 4 and 5 of Chen et al. (2023): the loss path kernel bound beside the VC, spectral-norm and NTK bounds. The
  widths are 100 and 1000. The extreme-value estimate uses 20 families of 10 resamples, where the paper has 50 of
  1000. It takes minutes.

sweep:
  width: [100, 1000]
  family: {range: [1, 21]}

datasets:
  digits: {use: mnist, classes: [1, 7]}
  train: {use: sample, from: digits, n: 1000, replace: true}
models:
  net: {use: mlp, hidden: [$width], activation: softplus, parameterization: ntk, bias: false}
solvers:
  flow: {use: gradient_flow, model: net, data: train, loss: logistic, time: 1000, checkpoints: 1}
bounds:
  lpk: {use: loss_path_kernel, run: flow, resamples: 100, delta: 0.01, loss_range: 1}
  maxima: {use: loss_path_kernel, run: flow, resamples: 10, terms: [u2], seed: $family}
  vc: {use: vc_dimension, run: flow}
  spectral: {use: spectral_norm, run: flow, norm: columns}
  cao_gu: {use: ntk_cao_gu, run: flow}
analyses:
  supremum: {use: extreme_value, from: maxima, over: [family, resamples], column: u2}
  table:
    use: compute
    from: [lpk, supremum, vc, spectral, cao_gu]
    columns:
      vc: vc.bound
      spectral: spectral.bound
      cao_gu: cao_gu.bound
      ours: rademacher
      ours_extreme: endpoint
      spectral_over_ours: spectral / ours
      cao_gu_over_ours: cao_gu / ours
