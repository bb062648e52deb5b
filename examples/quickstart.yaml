# The study that `sparsesweep demo` runs. Both data sets are built in.
name: demo
description: Sparsity and neighbours of ptdsc from optdigits to MNIST at 8×8, beside the plain classifier
method: grid
metric: {name: validation_accuracy, goal: maximize}
seeds: [0, 1, 2, 3, 4]
data:
  source: {name: optdigits}
  target: {name: mnist-3k, train: 1800, test: 1000, test_seed: 0}
parameters:
  model: [logistic, ptdsc]
  deskew: true
  crop: true
  image_size: 8
  gamma_p: 100
  lambda: [0.002, 0.05, 0.2]
  neighbors: [3, 30, 300]
