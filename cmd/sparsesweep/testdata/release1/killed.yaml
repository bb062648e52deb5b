name: lowest
seeds: [0, 1, 2]
metric: {name: validation_accuracy, goal: minimize}
data: {source: {path: source.csv, train: 40}, target: {path: target.csv, train: 37, test: 23}}
parameters: {model: dsc, iterations: 400, epochs: 0, lambda: [0.01, 0.03, 0.1, 0.3, 1, 3], standardize: [none, zscore]}
