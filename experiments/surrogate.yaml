# yaml-language-server: $schema=../schema.json
version: 1
description: >
  A surrogate from a CSV, with no settings: did my gradients help, and what does it predict for new designs? They
  helped if the ratios in the table verdict are below 1. The files here are made up, from the standard formula for the
  cycle time of a piston. It takes seconds.

sweep:
  gradients: [true, false]

datasets:
  runs:
    use: table
    path: surrogate/runs.csv
    test: surrogate/test.csv   # optional, since loo_rmse needs no test rows
    id: case
    target: cycle_time
    gradients: [d_mass, d_area, d_volume, d_spring, d_pressure, d_ambient, d_gas]
solvers:
  fit: {use: gaussian_process, data: runs, predict: surrogate/candidates.csv}
  values_only: {use: gaussian_process, data: runs, use_gradients: false}
  # This file moves one input through its range, and holds the others at the middle of theirs.
  along_area: {use: gaussian_process, data: runs, use_gradients: $gradients, predict: surrogate/slice.csv}
analyses:
  verdict:
    use: compute
    from: [fit, values_only]
    columns:
      with: fit.loo_rmse
      without: values_only.loo_rmse
      ratio: with / without
      test_ratio: fit.rmse / values_only.rmse
  quickest: {use: select, from: fit.predictions, where: split == "predict", over: [row], smallest: prediction}
plots:
  predicted:
    use: scatter
    from: fit.predictions
    where: split != "predict"
    x: truth
    y: prediction
    error: 1.96 * std
    color: split
    diagonal: true
    names: {train: left out}
    x_label: simulated cycle time (s)
    y_label: predicted, with 95% interval
  slice:
    use: line
    from: along_area.predictions
    where: split == "predict"
    x: area
    y: prediction
    error: 1.96 * std
    color: gradients
    x_label: piston area (m²)
    y_label: cycle time (s), with 95% band
