-- +goose Up

-- Scores for unequal classes, and one cross-validated on the source.
--
-- A trial that is stored already may lack them, or get a report without them from the queue. Its
-- row is marked legacy. A study that ranks by a new score trains the trial again in a second row,
-- so that what other studies show stays as it is.

-- SQLite cannot change a key, so the table is copied out and back.
CREATE TABLE old_trials AS SELECT * FROM trials;
DROP TABLE trials;
CREATE TABLE trials (
    id INTEGER PRIMARY KEY,
    hash TEXT NOT NULL,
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
    other_metrics JSON, -- those without a column
    validation_balanced_accuracy REAL,
    test_balanced_accuracy REAL,
    validation_macro_f1 REAL,
    test_macro_f1 REAL,
    validation_auc REAL,
    test_auc REAL,
    source_validation_accuracy REAL,
    majority JSON, -- what always answering the commonest class scores
    legacy INTEGER NOT NULL DEFAULT 0,
    UNIQUE (hash, legacy)
);
INSERT INTO trials
SELECT *, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1 FROM old_trials;
DROP TABLE old_trials;

-- Unless it is told that a hash still has about one row, the planner reads a whole study to find a
-- trial_id in it. The first number is the size that it assumes of every table.
ANALYZE sqlite_schema;
DELETE FROM sqlite_stat1 WHERE tbl = 'trials';
INSERT INTO sqlite_stat1 (tbl, idx, stat) VALUES ('trials', 'sqlite_autoindex_trials_1', '1048576 1 1');
ANALYZE sqlite_schema;

DROP VIEW results;
CREATE VIEW results AS
SELECT
    s.name AS study,
    t.hash AS trial_id,
    CASE WHEN m.state = 'pending' THEN coalesce(l.state, 'pending') ELSE m.state END AS state,
    t.model, t.seed, t.lambda, t.mu, t.mu_p, t.gamma_p, t.lambda_retain, t.params,
    m.objective,
    CASE WHEN m.state = 'succeeded' THEN t.train_accuracy END AS train_accuracy,
    CASE WHEN m.state = 'succeeded' THEN t.validation_accuracy END AS validation_accuracy,
    CASE WHEN m.state = 'succeeded' THEN t.test_accuracy END AS test_accuracy,
    CASE WHEN m.state = 'succeeded' THEN t.source_test_accuracy END AS source_test_accuracy,
    CASE WHEN m.state = 'succeeded' THEN t.unsupervised_validation_accuracy END AS unsupervised_validation_accuracy,
    CASE WHEN m.state = 'succeeded' THEN t.unsupervised_test_accuracy END AS unsupervised_test_accuracy,
    CASE WHEN m.state = 'succeeded' THEN t.label_free_score END AS label_free_score,
    t.attempts + CASE WHEN m.state = 'pending' AND l.state = 'running' THEN 1 ELSE 0 END AS attempts,
    CASE WHEN m.state = 'pending' THEN l.worker ELSE t.worker END AS worker,
    CASE WHEN m.state = 'succeeded' THEN t.cpu_seconds ELSE m.cpu_seconds END AS cpu_seconds,
    CASE WHEN m.state = 'pending' THEN l.started_at ELSE t.started_at END AS started_at,
    CASE WHEN m.state <> 'pending' THEN t.finished_at END AS finished_at,
    m.error,
    CASE WHEN m.state = 'succeeded' THEN t.stop_reason END AS stop_reason,
    s.revision,
    CASE WHEN m.state = 'succeeded' THEN t.kernel END AS kernel,
    s.data_hash,
    CASE WHEN m.state = 'succeeded' THEN t.version END AS version,
    m.config AS config_id,
    m.position,
    CASE WHEN m.state = 'succeeded' THEN t.validation_balanced_accuracy END AS validation_balanced_accuracy,
    CASE WHEN m.state = 'succeeded' THEN t.test_balanced_accuracy END AS test_balanced_accuracy,
    CASE WHEN m.state = 'succeeded' THEN t.validation_macro_f1 END AS validation_macro_f1,
    CASE WHEN m.state = 'succeeded' THEN t.test_macro_f1 END AS test_macro_f1,
    CASE WHEN m.state = 'succeeded' THEN t.validation_auc END AS validation_auc,
    CASE WHEN m.state = 'succeeded' THEN t.test_auc END AS test_auc,
    CASE WHEN m.state = 'succeeded' THEN t.source_validation_accuracy END AS source_validation_accuracy
FROM studies s
JOIN study_trials m ON m.study_id = s.id
JOIN trials t ON t.id = m.trial_id
LEFT JOIN leases l ON l.trial_id = m.trial_id;

DROP VIEW learning_curves;
CREATE VIEW learning_curves AS
SELECT
    s.name AS study,
    t.hash AS trial_id,
    p.value ->> 'phase' AS phase,
    p.value ->> 'step' AS step,
    CAST(p.value ->> 'loss' AS REAL) AS loss,
    CAST(p.value ->> 'validation_accuracy' AS REAL) AS validation_accuracy,
    CAST(p.value ->> 'label_free_score' AS REAL) AS label_free_score,
    CAST(p.value ->> 'validation_balanced_accuracy' AS REAL) AS validation_balanced_accuracy,
    CAST(p.value ->> 'validation_macro_f1' AS REAL) AS validation_macro_f1,
    CAST(p.value ->> 'validation_auc' AS REAL) AS validation_auc
FROM studies s
JOIN study_trials m ON m.study_id = s.id
JOIN trials t ON t.id = m.trial_id
JOIN json_each(CASE WHEN m.state = 'succeeded' THEN t.curve ELSE m.curve END) p;
