# The grid of Keijser's thesis (2017): 32 configurations of ptdsc from USPS to MNIST, and the plain
# classifier beside them. The data is looked for in --data-dir, and otherwise downloaded into it.
name: thesis
method: grid
metric: {name: validation_accuracy, goal: maximize}
seeds: [0, 1, 2]
data:
  source: {name: usps, train: 2000}
  target: {name: mnist, train: 2000, test: 2000}
parameters:
  model: [logistic, ptdsc]
  image_size: 16
  lambda: 0.05
  mu: [0, 1e3, 1e4, 1e5]
  mu_p: [0, 1e4]
  gamma_p: [0, 1]
  lambda_retain: [0, 1e3]
