version: 1
name: measures-trained
sweep:
  precision: [float32, float64]
datasets:
  data: {use: table, path: train.csv, test: test.csv, label: y, shape: [2, 6, 6]}
models:
  net:
    weights: weights.safetensors
    use: network
    layers: [{conv: 3, size: 3}, relu, flatten, {dense: 6}, relu, dense]
solvers:
  run: {use: trained, loss: cross_entropy, weights: [final.safetensors], model: net, data: data, precision: $precision}
