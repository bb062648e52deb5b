SELECT study, trial_id, state, objective, test_accuracy, label_free_score FROM results ORDER BY study, position
SELECT study, rank, config_id, seeds, objective_mean, objective_std, test_accuracy_mean, test_accuracy_std FROM leaderboard ORDER BY study, rank
SELECT * FROM parameter_effects ORDER BY study, parameter, numeric_value, value
