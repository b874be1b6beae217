# yaml-language-server: $schema=../schema.json
version: 1
description: >
  Which measure predicts the generalization gap: the 24 of Dziugaite et al. (2020), sharpness, gene, u1 or u2? A small
  network learns MNIST in 108 settings, with three seeds each. Every run trains to the same loss. It takes tens of
  minutes.

sweep:
  width: [32, 64, 128]
  depth: [1, 2, 3] # hidden layers
  rate: [0.05, 0.2]
  batch: [32, 128]
  n: [250, 500, 1000]
  seed: {range: 3}
  target: [gap_in_loss, gap_in_error]

datasets:
  digits: {use: mnist}
  drawn: {use: sample, from: digits, n: $n, seed: $seed}
models:
  net1: &net {use: mlp, hidden: [$width], activation: relu, parameterization: standard, bias: true, seed: $seed}
  net2: {<<: *net, hidden: [$width, $width]}
  net3: {<<: *net, hidden: [$width, $width, $width]}
solvers:
  descent:
    use: gradient_descent
    model: "net${depth}"
    data: drawn
    loss: cross_entropy
    rate: $rate
    batch_size: $batch
    epochs: 1000
    until_loss: 0.05
    checkpoints: 1
    seed: $seed
bounds:
  measures: {use: measures, run: descent, seed: $seed}
  sharp: {use: sharpness, run: descent, seed: $seed}
  score: {use: gene, run: descent, seed: $seed}
  lpk: {use: loss_path_kernel, run: descent, resamples: 3, seed: $seed}
analyses:
  gap_in_loss: &ranking
    use: correlate
    from: [measures, sharp, score, lpk]
    at: last
    where: outcome == "trained"
    over: [width, depth, rate, batch, n]
    repeats: [seed]
    y: measures.gap
    x: [params, inverse_margin, fro_over_spec, fro_dist, dist_spec_init, param_norm,
        log_prod_of_spec, log_prod_of_spec_over_margin, log_sum_of_spec, log_sum_of_spec_over_margin,
        log_prod_of_fro, log_prod_of_fro_over_margin, log_sum_of_fro, log_sum_of_fro_over_margin,
        log_spec_init_main, log_spec_orig_main, path_norm, path_norm_over_margin,
        pacbayes_flatness, pacbayes_init, pacbayes_orig, pacbayes_mag_flatness, pacbayes_mag_init, pacbayes_mag_orig,
        top_eigenvalue, hessian_trace, gene, u1, u2]
  gap_in_error: {<<: *ranking, y: error_gap}
  # Most measures are divided by √n, and the gap also falls with n.
  # So these rank by n alone, and by each measure at a fixed n.
  n_alone: {<<: *ranking, x: n}
  at_each_n: {<<: *ranking, over: [width, depth, rate, batch]}
plots:
  ranking:
    use: scatter
    from: $target
    panel: target
    x: kendall
    y: x
    low: kendall_low
    high: kendall_high
    sort: kendall
    x_line: 0
    x_label: Kendall's τ with the gap
    y_label: measure
