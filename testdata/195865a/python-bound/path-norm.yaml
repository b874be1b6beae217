version: 1
datasets:
  curve: {use: function, name: ackley, dim: 2, n: 50}
models:
  net: {use: mlp, hidden: [20, 20], activation: relu, bias: true}
solvers:
  sgd: {use: gradient_descent, model: net, data: curve, loss: squared, rate: 0.1, steps: 100, checkpoints: 4}
bounds:
  paths:
    use: command
    run_with: [python3, path_norm.py]
    params: {constant: 2}
    inputs: [sgd]
    columns: {t: float, bound: float, rebuilt_loss: float}
analyses:
  agreement: {use: compute, from: [paths, sgd], columns: {agrees: abs(rebuilt_loss - train_loss) < 1e-5 * train_loss}}
