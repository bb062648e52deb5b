SELECT * FROM results ORDER BY study, position
SELECT * FROM leaderboard ORDER BY study, rank
SELECT * FROM parameter_effects ORDER BY study, parameter, numeric_value, value
SELECT * FROM learning_curves WHERE study = 'pruned' ORDER BY trial_id, step
