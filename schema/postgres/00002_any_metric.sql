-- +goose Up

-- Studies of any objective, whose parameters and metrics have any name, sign and size.

ALTER TABLE studies ADD objective_name TEXT NOT NULL DEFAULT ''; -- empty for the built-in one

ALTER TABLE trials
    DROP CONSTRAINT trials_train_accuracy_check,
    DROP CONSTRAINT trials_validation_accuracy_check,
    DROP CONSTRAINT trials_test_accuracy_check,
    DROP CONSTRAINT trials_source_test_accuracy_check,
    DROP CONSTRAINT trials_unsupervised_validation_accuracy_check,
    DROP CONSTRAINT trials_unsupervised_test_accuracy_check,
    DROP CONSTRAINT trials_label_free_score_check,
    ADD other_metrics JSONB; -- those without a column: see internal/store/metrics.go
ALTER TABLE trials ALTER other_metrics SET STATISTICS 0;

-- The rank goes by incomplete, then by rank_key, which is lower for a better mean. sort_key held
-- both in one integer: the mean in units of 1e-12, plus 2^42 if a seed was missing.
ALTER TABLE study_configs ADD incomplete BOOLEAN, ADD rank_key DOUBLE PRECISION;
UPDATE study_configs SET
    incomplete = sort_key > 2199023255552,
    rank_key = CAST(sort_key - CASE WHEN sort_key > 2199023255552 THEN 4398046511104 ELSE 0 END AS DOUBLE PRECISION) / 1e12;
-- rank_key rounds no small mean: see study.Goal.RankKey.
UPDATE study_configs SET rank_key = objective_mean * (SELECT CASE goal WHEN 'maximize' THEN -1 ELSE 1 END FROM studies WHERE id = study_id)
WHERE objective_mean > 0 AND objective_mean < 0.001;
ALTER TABLE study_configs ALTER incomplete SET NOT NULL, ALTER rank_key SET NOT NULL;

-- Subqueries, unlike a join, read trials only for the rows that pass a LIMIT.
CREATE OR REPLACE VIEW leaderboard AS
SELECT
    study, rank,
    (SELECT t.model FROM trials t WHERE t.id = c.trial_id) AS model,
    (SELECT t.lambda FROM trials t WHERE t.id = c.trial_id) AS lambda,
    (SELECT t.mu FROM trials t WHERE t.id = c.trial_id) AS mu,
    (SELECT t.mu_p FROM trials t WHERE t.id = c.trial_id) AS mu_p,
    (SELECT t.gamma_p FROM trials t WHERE t.id = c.trial_id) AS gamma_p,
    (SELECT t.lambda_retain FROM trials t WHERE t.id = c.trial_id) AS lambda_retain,
    (SELECT t.params FROM trials t WHERE t.id = c.trial_id) AS params,
    seeds, objective_mean, objective_std, test_accuracy_mean, test_accuracy_std,
    config AS config_id
FROM (
    SELECT
        s.name AS study, row_number() OVER (PARTITION BY s.name ORDER BY k.incomplete, k.rank_key, k.position) AS rank,
        k.trial_id, k.config, k.seeds, k.objective_mean, k.objective_std, k.test_accuracy_mean, k.test_accuracy_std
    FROM studies s JOIN study_configs k ON k.study_id = s.id
) c;

ALTER TABLE study_configs DROP sort_key; -- with its index
CREATE INDEX study_configs_by_rank ON study_configs (study_id, incomplete, rank_key, position);

ALTER TABLE study_effects ADD numeric_value DOUBLE PRECISION;
UPDATE study_effects SET numeric_value = CAST(value AS DOUBLE PRECISION)
WHERE substr(value, 1, 1) IN ('0', '1', '2', '3', '4', '5', '6', '7', '8', '9');

-- The value is text, because parameters differ in type. numeric_value is there to sort and compare by.
CREATE OR REPLACE VIEW parameter_effects AS
SELECT s.name AS study, e.parameter, e.value, e.trials, e.objective_mean, e.objective_best, e.numeric_value
FROM studies s JOIN study_effects e ON e.study_id = s.id;
