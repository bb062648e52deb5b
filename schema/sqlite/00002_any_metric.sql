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

-- SQLite cannot drop a check or change a key, so two tables are made anew. They are copied out and
-- back, because renaming a table would rewrite the views on it, users' own among them.

CREATE TABLE old_trials AS SELECT * FROM trials;
DROP TABLE trials;
CREATE TABLE trials (
    id INTEGER PRIMARY KEY,
    hash TEXT NOT NULL UNIQUE,
    seed BIGINT NOT NULL,
    model TEXT NOT NULL,
    lambda REAL,
    mu REAL,
    mu_p REAL,
    gamma_p REAL,
    lambda_retain REAL,
    params JSON NOT NULL,
    state TEXT NOT NULL DEFAULT 'pending' CHECK (state = 'pending' OR state = 'succeeded' OR state = 'failed'),
    attempts INTEGER NOT NULL DEFAULT 0, -- runs that have ended, apart from those handed back
    losses INTEGER NOT NULL DEFAULT 0, -- runs that ended with the death of their process
    worker TEXT,
    started_at TEXT,
    finished_at TEXT,
    cpu_seconds REAL,
    error TEXT,
    stop_reason TEXT,
    kernel TEXT,
    version TEXT,
    train_accuracy REAL,
    validation_accuracy REAL,
    test_accuracy REAL,
    source_test_accuracy REAL,
    unsupervised_validation_accuracy REAL,
    unsupervised_test_accuracy REAL,
    label_free_score REAL,
    scores BLOB, -- the metrics once more: see internal/store/metrics.go
    curve JSON,
    confusion JSON,
    other_metrics JSON -- those without a column
);
INSERT INTO trials SELECT *, NULL FROM old_trials;
DROP TABLE old_trials;

-- The rank goes by incomplete, then by rank_key, which is lower for a better mean. sort_key held
-- both in one integer: the mean in units of 1e-12, plus 2^42 if a seed was missing.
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
