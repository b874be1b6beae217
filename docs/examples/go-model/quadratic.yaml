version: 1
datasets:
  curve: {use: function, name: ackley, dim: 2, n: 50}
models:
  net: {use: quadratic, width: 8}
solvers:
  flow: {use: gradient_flow, model: net, data: curve, loss: squared, time: 1, checkpoints: 2}
bounds:
  lpk: {use: loss_path_kernel, run: flow, resamples: 3}
  sharp: {use: sharpness, run: flow}
