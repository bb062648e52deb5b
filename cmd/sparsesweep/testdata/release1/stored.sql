SELECT study, trial_id, state, model, seed, lambda, mu, mu_p, gamma_p, lambda_retain, params, objective, train_accuracy, validation_accuracy, test_accuracy, source_test_accuracy, unsupervised_validation_accuracy, unsupervised_test_accuracy, label_free_score, attempts, worker, cpu_seconds, started_at, finished_at, error, stop_reason, revision, kernel, data_hash, version, config_id, position FROM results ORDER BY study, position
SELECT * FROM leaderboard ORDER BY study, rank
SELECT * FROM parameter_effects ORDER BY study, parameter, numeric_value, value
SELECT study, trial_id, phase, step, loss, validation_accuracy, label_free_score FROM learning_curves WHERE study = 'pruned' ORDER BY trial_id, step
