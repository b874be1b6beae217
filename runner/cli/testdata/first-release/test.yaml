version: 1
sweep: {seed: [0, 1]}
datasets:
  rows: {use: table, path: rows.csv, label: kind}
models:
  net: {use: mlp, hidden: [3], seed: $seed}
solvers:
  fit: {use: gradient_descent, model: net, data: rows, loss: logistic, rate: 0.1, steps: 4, checkpoints: 2}
analyses:
  tau: {use: correlate, from: fit, over: [seed, t], x: t, y: train_loss}
