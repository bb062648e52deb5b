-- +goose Up

-- Scores for unequal classes, and one cross-validated on the source.
--
-- A trial that is stored already may lack them, or get a report without them from the queue. Its
-- row is marked legacy. A study that ranks by a new score trains the trial again in a second row,
-- so that what other studies show stays as it is.

ALTER TABLE trials
    ADD validation_balanced_accuracy DOUBLE PRECISION,
    ADD test_balanced_accuracy DOUBLE PRECISION,
    ADD validation_macro_f1 DOUBLE PRECISION,
    ADD test_macro_f1 DOUBLE PRECISION,
    ADD validation_auc DOUBLE PRECISION,
    ADD test_auc DOUBLE PRECISION,
    ADD source_validation_accuracy DOUBLE PRECISION,
    ADD majority JSONB, -- what always answering the commonest class scores
    ADD legacy BOOLEAN NOT NULL DEFAULT TRUE,
    DROP CONSTRAINT trials_hash_key,
    ADD UNIQUE (hash, legacy);
ALTER TABLE trials
    ALTER legacy SET DEFAULT FALSE,
    ALTER validation_balanced_accuracy SET STATISTICS 0,
    ALTER test_balanced_accuracy SET STATISTICS 0,
    ALTER validation_macro_f1 SET STATISTICS 0,
    ALTER test_macro_f1 SET STATISTICS 0,
    ALTER validation_auc SET STATISTICS 0,
    ALTER test_auc SET STATISTICS 0,
    ALTER source_validation_accuracy SET STATISTICS 0,
    ALTER majority SET STATISTICS 0;

CREATE OR REPLACE VIEW results AS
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

CREATE OR REPLACE VIEW learning_curves AS
SELECT
    s.name AS study,
    t.hash AS trial_id,
    p.phase, p.step, p.loss, p.validation_accuracy, p.label_free_score,
    p.validation_balanced_accuracy, p.validation_macro_f1, p.validation_auc
FROM studies s
JOIN study_trials m ON m.study_id = s.id
JOIN trials t ON t.id = m.trial_id
CROSS JOIN LATERAL jsonb_to_recordset(CASE WHEN m.state = 'succeeded' THEN t.curve ELSE m.curve END) AS p (
    phase TEXT, step INTEGER, loss DOUBLE PRECISION,
    validation_accuracy DOUBLE PRECISION, label_free_score DOUBLE PRECISION,
    validation_balanced_accuracy DOUBLE PRECISION, validation_macro_f1 DOUBLE PRECISION, validation_auc DOUBLE PRECISION
);
