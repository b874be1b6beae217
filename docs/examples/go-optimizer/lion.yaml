version: 1
datasets:
  curve: {use: function, name: ackley, dim: 2, n: 50}
models:
  net: {use: mlp, hidden: [20], bias: true}
solvers:
  run: {use: lion, model: net, data: curve, loss: squared, rate: 0.02, epochs: 40, batch_size: 10, schedule: cosine}
bounds:
  lpk: {use: loss_path_kernel, run: run, resamples: 5}
