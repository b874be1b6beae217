version: 1
datasets:
  curve: {use: function, name: ackley, dim: 2, n: 50}
models:
  net: {use: mlp, hidden: [20], bias: true}
solvers:
  flow: {use: gradient_flow, model: net, data: curve, loss: squared, time: 10}
bounds:
  moved: {use: distance, run: flow}
