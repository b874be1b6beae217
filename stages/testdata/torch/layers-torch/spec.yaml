version: 1
name: layers-torch
sweep:
  precision: [float32, float64]
datasets:
  data: {use: table, path: train.csv, test: test.csv, label: y}
  s1: {use: table, path: s1.csv, label: y}
  s2: {use: table, path: s2.csv, label: y}
  s3: {use: table, path: s3.csv, label: y}
models:
  net:
    weights: weights.safetensors
    use: torch
    file: attention.py
    build: Attention
    args: {width: 5, classes: 3}
solvers:
  run: {use: gradient_descent, loss: cross_entropy, rate: 0.125, steps: 6, batch_size: 4, batches: in_order, checkpoints: [0.25, 0.75], model: net, data: data, precision: $precision}
bounds:
  lpk: {use: loss_path_kernel, run: run, sets: [s1, s2, s3], delta: 0.05}
  score: {use: gene, run: run}
analyses:
  machine: {use: kernel_machine, run: run, rows: 3}
