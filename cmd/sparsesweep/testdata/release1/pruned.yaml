seeds: [0, 1]
early_terminate: {min_iter: 1, eta: 2}
data: {source: {path: source.csv, train: 40}, target: {path: target.csv, train: 37, test: 23}}
parameters: {model: [logistic, tdsc], iterations: 2, epochs: [1, 2], lambda: [0.01, 0.3, 3], mu: [0, 1e-7]}
