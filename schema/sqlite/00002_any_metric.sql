-- +goose Up

-- Studies of any objective, whose parameters and metrics have any name, sign and size.

ALTER TABLE studies ADD objective_name TEXT NOT NULL DEFAULT ''; -- empty for the built-in one

ALTER TABLE study_effects ADD numeric_value REAL;
UPDATE study_effects SET numeric_value = CAST(value AS REAL)
WHERE substr(value, 1, 1) IN ('0', '1', '2', '3', '4', '5', '6', '7', '8', '9');

DROP VIEW parameter_effects;
-- The value is text, because parameters differ in type. numeric_value is there to sort and compare by.
CREATE VIEW parameter_effects AS
SELECT s.name AS study, e.parameter, e.value, e.trials, e.objective_mean, e.objective_best, e.numeric_value
FROM studies s JOIN study_effects e ON e.study_id = s.id;

-- SQLite has no statement to drop a check. Its manual on ALTER TABLE gives this way, which leaves
-- the rows alone, and with them users' own indexes, triggers and foreign keys.
PRAGMA writable_schema = ON;
UPDATE sqlite_schema SET sql = replace(sql, ' CHECK (train_accuracy BETWEEN 0 AND 1)', '') WHERE name = 'trials';
UPDATE sqlite_schema SET sql = replace(sql, ' CHECK (validation_accuracy BETWEEN 0 AND 1)', '') WHERE name = 'trials';
UPDATE sqlite_schema SET sql = replace(sql, ' CHECK (test_accuracy BETWEEN 0 AND 1)', '') WHERE name = 'trials';
UPDATE sqlite_schema SET sql = replace(sql, ' CHECK (source_test_accuracy BETWEEN 0 AND 1)', '') WHERE name = 'trials';
UPDATE sqlite_schema SET sql = replace(sql, ' CHECK (unsupervised_validation_accuracy BETWEEN 0 AND 1)', '') WHERE name = 'trials';
UPDATE sqlite_schema SET sql = replace(sql, ' CHECK (unsupervised_test_accuracy BETWEEN 0 AND 1)', '') WHERE name = 'trials';
UPDATE sqlite_schema SET sql = replace(sql, ' CHECK (label_free_score BETWEEN 0 AND 1)', '') WHERE name = 'trials';
PRAGMA writable_schema = RESET;
ALTER TABLE trials ADD other_metrics JSON; -- those without a column: see internal/store/metrics.go

-- The rank goes by incomplete, then by rank_key, which is lower for a better mean. sort_key held
-- both in one integer: the mean in units of 1e-12, plus 2^42 if a seed was missing.
-- A primary key cannot be changed, so the table is made anew.
CREATE TABLE old_configs AS SELECT * FROM study_configs;
DROP TABLE study_configs;
CREATE TABLE study_configs (
    study_id BIGINT NOT NULL,
    incomplete INTEGER NOT NULL,
    rank_key REAL NOT NULL,
    position BIGINT NOT NULL,
    config TEXT NOT NULL,
    trial_id BIGINT NOT NULL,
    seeds BIGINT NOT NULL,
    objective_mean REAL NOT NULL,
    objective_std REAL,
    test_accuracy_mean REAL,
    test_accuracy_std REAL,
    asked_seeds BIGINT NOT NULL, -- how many of its seeds are in study_seeds
    objective_sums BLOB NOT NULL,
    test_accuracy_sums BLOB NOT NULL,
    PRIMARY KEY (study_id, incomplete, rank_key, position),
    UNIQUE (config, study_id)
) WITHOUT ROWID;
INSERT INTO study_configs
SELECT
    study_id, sort_key > 2199023255552,
    (sort_key - CASE WHEN sort_key > 2199023255552 THEN 4398046511104 ELSE 0 END) / 1e12,
    position, config, trial_id, seeds, objective_mean, objective_std, test_accuracy_mean, test_accuracy_std,
    asked_seeds, objective_sums, test_accuracy_sums
FROM old_configs;
DROP TABLE old_configs;
-- rank_key rounds no small mean: see study.Goal.RankKey.
UPDATE study_configs SET rank_key = objective_mean * (SELECT CASE goal WHEN 'maximize' THEN -1 ELSE 1 END FROM studies WHERE id = study_id)
WHERE objective_mean > 0 AND objective_mean < 0.001;

DROP VIEW leaderboard;
-- Subqueries, unlike a join, read trials only for the rows that pass a LIMIT.
CREATE VIEW leaderboard AS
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
