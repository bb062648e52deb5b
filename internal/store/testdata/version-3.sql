SELECT pg_catalog.set_config('search_path', '', false);
CREATE TABLE public.coordinator (
    database_id text NOT NULL,
    epoch bigint NOT NULL,
    alive_until timestamp with time zone
);
CREATE TABLE public.dataset_chunks (
    hash text NOT NULL COLLATE pg_catalog."C",
    "position" integer NOT NULL,
    content bytea NOT NULL
);
CREATE TABLE public.datasets (
    hash text NOT NULL COLLATE pg_catalog."C",
    size bigint NOT NULL,
    touched_at timestamp with time zone NOT NULL
);
CREATE TABLE public.studies (
    id bigint NOT NULL,
    name text NOT NULL,
    state text NOT NULL,
    reason text DEFAULT ''::text NOT NULL,
    priority bigint NOT NULL,
    revision integer NOT NULL,
    method text NOT NULL,
    metric text NOT NULL,
    goal text NOT NULL,
    seeds integer NOT NULL,
    timeout_seconds double precision NOT NULL,
    data_hash text NOT NULL,
    definition text NOT NULL,
    unproposed bigint DEFAULT 0 NOT NULL,
    pace double precision DEFAULT 0 NOT NULL,
    submitted_at timestamp with time zone NOT NULL,
    objective_name text DEFAULT ''::text NOT NULL,
    CONSTRAINT studies_goal_check CHECK ((goal = ANY (ARRAY['maximize'::text, 'minimize'::text]))),
    CONSTRAINT studies_state_check CHECK ((state = ANY (ARRAY['active'::text, 'paused'::text, 'cancelled'::text])))
);
CREATE TABLE public.study_configs (
    study_id bigint NOT NULL,
    "position" bigint NOT NULL,
    config text NOT NULL COLLATE pg_catalog."C",
    trial_id bigint NOT NULL,
    seeds bigint NOT NULL,
    objective_mean double precision NOT NULL,
    objective_std double precision,
    test_accuracy_mean double precision,
    test_accuracy_std double precision,
    asked_seeds bigint NOT NULL,
    objective_sums bytea NOT NULL,
    test_accuracy_sums bytea NOT NULL,
    incomplete boolean NOT NULL,
    rank_key double precision NOT NULL
);
CREATE TABLE public.trials (
    id bigint NOT NULL,
    hash text NOT NULL COLLATE pg_catalog."C",
    seed bigint NOT NULL,
    model text NOT NULL,
    lambda double precision,
    mu double precision,
    mu_p double precision,
    gamma_p double precision,
    lambda_retain double precision,
    params jsonb NOT NULL,
    state text DEFAULT 'pending'::text NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    losses integer DEFAULT 0 NOT NULL,
    worker text,
    started_at timestamp with time zone,
    finished_at timestamp with time zone,
    cpu_seconds double precision,
    error text,
    stop_reason text,
    kernel text,
    version text,
    train_accuracy double precision,
    validation_accuracy double precision,
    test_accuracy double precision,
    source_test_accuracy double precision,
    unsupervised_validation_accuracy double precision,
    unsupervised_test_accuracy double precision,
    label_free_score double precision,
    scores bytea,
    curve jsonb,
    confusion jsonb,
    other_metrics jsonb,
    validation_balanced_accuracy double precision,
    test_balanced_accuracy double precision,
    validation_macro_f1 double precision,
    test_macro_f1 double precision,
    validation_auc double precision,
    test_auc double precision,
    source_validation_accuracy double precision,
    majority jsonb,
    legacy boolean DEFAULT false NOT NULL,
    CONSTRAINT trials_state_check CHECK ((state = ANY (ARRAY['pending'::text, 'succeeded'::text, 'failed'::text])))
);
ALTER TABLE ONLY public.trials ALTER COLUMN params SET STATISTICS 0;
ALTER TABLE ONLY public.trials ALTER COLUMN curve SET STATISTICS 0;
ALTER TABLE ONLY public.trials ALTER COLUMN confusion SET STATISTICS 0;
ALTER TABLE ONLY public.trials ALTER COLUMN other_metrics SET STATISTICS 0;
ALTER TABLE ONLY public.trials ALTER COLUMN validation_balanced_accuracy SET STATISTICS 0;
ALTER TABLE ONLY public.trials ALTER COLUMN test_balanced_accuracy SET STATISTICS 0;
ALTER TABLE ONLY public.trials ALTER COLUMN validation_macro_f1 SET STATISTICS 0;
ALTER TABLE ONLY public.trials ALTER COLUMN test_macro_f1 SET STATISTICS 0;
ALTER TABLE ONLY public.trials ALTER COLUMN validation_auc SET STATISTICS 0;
ALTER TABLE ONLY public.trials ALTER COLUMN test_auc SET STATISTICS 0;
ALTER TABLE ONLY public.trials ALTER COLUMN source_validation_accuracy SET STATISTICS 0;
ALTER TABLE ONLY public.trials ALTER COLUMN majority SET STATISTICS 0;
CREATE VIEW public.leaderboard AS
 SELECT c.study,
    c.rank,
    ( SELECT t.model
           FROM public.trials t
          WHERE (t.id = c.trial_id)) AS model,
    ( SELECT t.lambda
           FROM public.trials t
          WHERE (t.id = c.trial_id)) AS lambda,
    ( SELECT t.mu
           FROM public.trials t
          WHERE (t.id = c.trial_id)) AS mu,
    ( SELECT t.mu_p
           FROM public.trials t
          WHERE (t.id = c.trial_id)) AS mu_p,
    ( SELECT t.gamma_p
           FROM public.trials t
          WHERE (t.id = c.trial_id)) AS gamma_p,
    ( SELECT t.lambda_retain
           FROM public.trials t
          WHERE (t.id = c.trial_id)) AS lambda_retain,
    ( SELECT t.params
           FROM public.trials t
          WHERE (t.id = c.trial_id)) AS params,
    c.seeds,
    c.objective_mean,
    c.objective_std,
    c.test_accuracy_mean,
    c.test_accuracy_std,
    c.config AS config_id
   FROM ( SELECT s.name AS study,
            row_number() OVER (PARTITION BY s.name ORDER BY k.incomplete, k.rank_key, k."position") AS rank,
            k.trial_id,
            k.config,
            k.seeds,
            k.objective_mean,
            k.objective_std,
            k.test_accuracy_mean,
            k.test_accuracy_std
           FROM (public.studies s
             JOIN public.study_configs k ON ((k.study_id = s.id)))) c;
CREATE TABLE public.study_trials (
    trial_id bigint NOT NULL,
    study_id bigint NOT NULL,
    "position" bigint NOT NULL,
    config text NOT NULL COLLATE pg_catalog."C",
    label text NOT NULL,
    seed bigint NOT NULL,
    state text DEFAULT 'pending'::text NOT NULL,
    objective double precision,
    scores bytea,
    finished_at timestamp with time zone,
    error text,
    cpu_seconds double precision,
    curve jsonb,
    CONSTRAINT study_trials_state_check CHECK ((state = ANY (ARRAY['pending'::text, 'succeeded'::text, 'failed'::text, 'pruned'::text, 'cancelled'::text])))
);
CREATE VIEW public.learning_curves AS
 SELECT s.name AS study,
    t.hash AS trial_id,
    p.phase,
    p.step,
    p.loss,
    p.validation_accuracy,
    p.label_free_score,
    p.validation_balanced_accuracy,
    p.validation_macro_f1,
    p.validation_auc
   FROM (((public.studies s
     JOIN public.study_trials m ON ((m.study_id = s.id)))
     JOIN public.trials t ON ((t.id = m.trial_id)))
     CROSS JOIN LATERAL jsonb_to_recordset(
        CASE
            WHEN (m.state = 'succeeded'::text) THEN t.curve
            ELSE m.curve
        END) p(phase text, step integer, loss double precision, validation_accuracy double precision, label_free_score double precision, validation_balanced_accuracy double precision, validation_macro_f1 double precision, validation_auc double precision));
CREATE TABLE public.leases (
    trial_id bigint NOT NULL,
    ticket bigint NOT NULL,
    state text DEFAULT 'queued'::text NOT NULL,
    worker text,
    started_at timestamp with time zone,
    CONSTRAINT leases_state_check CHECK ((state = ANY (ARRAY['queued'::text, 'running'::text])))
);
CREATE TABLE public.study_effects (
    setting text NOT NULL COLLATE pg_catalog."C",
    study_id bigint NOT NULL,
    parameter text NOT NULL,
    value text NOT NULL,
    trials bigint NOT NULL,
    objective_mean double precision NOT NULL,
    objective_best double precision NOT NULL,
    objective_sums bytea NOT NULL,
    numeric_value double precision
);
CREATE VIEW public.parameter_effects AS
 SELECT s.name AS study,
    e.parameter,
    e.value,
    e.trials,
    e.objective_mean,
    e.objective_best,
    e.numeric_value
   FROM (public.studies s
     JOIN public.study_effects e ON ((e.study_id = s.id)));
CREATE TABLE public.rejected_reports (
    received_at timestamp with time zone NOT NULL,
    reason text NOT NULL,
    content bytea NOT NULL
);
CREATE VIEW public.results AS
 SELECT s.name AS study,
    t.hash AS trial_id,
        CASE
            WHEN (m.state = 'pending'::text) THEN COALESCE(l.state, 'pending'::text)
            ELSE m.state
        END AS state,
    t.model,
    t.seed,
    t.lambda,
    t.mu,
    t.mu_p,
    t.gamma_p,
    t.lambda_retain,
    t.params,
    m.objective,
        CASE
            WHEN (m.state = 'succeeded'::text) THEN t.train_accuracy
            ELSE NULL::double precision
        END AS train_accuracy,
        CASE
            WHEN (m.state = 'succeeded'::text) THEN t.validation_accuracy
            ELSE NULL::double precision
        END AS validation_accuracy,
        CASE
            WHEN (m.state = 'succeeded'::text) THEN t.test_accuracy
            ELSE NULL::double precision
        END AS test_accuracy,
        CASE
            WHEN (m.state = 'succeeded'::text) THEN t.source_test_accuracy
            ELSE NULL::double precision
        END AS source_test_accuracy,
        CASE
            WHEN (m.state = 'succeeded'::text) THEN t.unsupervised_validation_accuracy
            ELSE NULL::double precision
        END AS unsupervised_validation_accuracy,
        CASE
            WHEN (m.state = 'succeeded'::text) THEN t.unsupervised_test_accuracy
            ELSE NULL::double precision
        END AS unsupervised_test_accuracy,
        CASE
            WHEN (m.state = 'succeeded'::text) THEN t.label_free_score
            ELSE NULL::double precision
        END AS label_free_score,
    (t.attempts +
        CASE
            WHEN ((m.state = 'pending'::text) AND (l.state = 'running'::text)) THEN 1
            ELSE 0
        END) AS attempts,
        CASE
            WHEN (m.state = 'pending'::text) THEN l.worker
            ELSE t.worker
        END AS worker,
        CASE
            WHEN (m.state = 'succeeded'::text) THEN t.cpu_seconds
            ELSE m.cpu_seconds
        END AS cpu_seconds,
        CASE
            WHEN (m.state = 'pending'::text) THEN l.started_at
            ELSE t.started_at
        END AS started_at,
        CASE
            WHEN (m.state <> 'pending'::text) THEN t.finished_at
            ELSE NULL::timestamp with time zone
        END AS finished_at,
    m.error,
        CASE
            WHEN (m.state = 'succeeded'::text) THEN t.stop_reason
            ELSE NULL::text
        END AS stop_reason,
    s.revision,
        CASE
            WHEN (m.state = 'succeeded'::text) THEN t.kernel
            ELSE NULL::text
        END AS kernel,
    s.data_hash,
        CASE
            WHEN (m.state = 'succeeded'::text) THEN t.version
            ELSE NULL::text
        END AS version,
    m.config AS config_id,
    m."position",
        CASE
            WHEN (m.state = 'succeeded'::text) THEN t.validation_balanced_accuracy
            ELSE NULL::double precision
        END AS validation_balanced_accuracy,
        CASE
            WHEN (m.state = 'succeeded'::text) THEN t.test_balanced_accuracy
            ELSE NULL::double precision
        END AS test_balanced_accuracy,
        CASE
            WHEN (m.state = 'succeeded'::text) THEN t.validation_macro_f1
            ELSE NULL::double precision
        END AS validation_macro_f1,
        CASE
            WHEN (m.state = 'succeeded'::text) THEN t.test_macro_f1
            ELSE NULL::double precision
        END AS test_macro_f1,
        CASE
            WHEN (m.state = 'succeeded'::text) THEN t.validation_auc
            ELSE NULL::double precision
        END AS validation_auc,
        CASE
            WHEN (m.state = 'succeeded'::text) THEN t.test_auc
            ELSE NULL::double precision
        END AS test_auc,
        CASE
            WHEN (m.state = 'succeeded'::text) THEN t.source_validation_accuracy
            ELSE NULL::double precision
        END AS source_validation_accuracy
   FROM (((public.studies s
     JOIN public.study_trials m ON ((m.study_id = s.id)))
     JOIN public.trials t ON ((t.id = m.trial_id)))
     LEFT JOIN public.leases l ON ((l.trial_id = m.trial_id)));
CREATE TABLE public.rung_scores (
    study_id bigint NOT NULL,
    config text NOT NULL COLLATE pg_catalog."C",
    seed bigint NOT NULL,
    step integer NOT NULL,
    model text NOT NULL,
    score double precision NOT NULL
);
CREATE TABLE public.sparsesweep_migrations (
    id integer NOT NULL,
    version_id bigint NOT NULL,
    is_applied boolean NOT NULL,
    tstamp timestamp without time zone DEFAULT now() NOT NULL
);
ALTER TABLE public.sparsesweep_migrations ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.sparsesweep_migrations_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
ALTER TABLE public.studies ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.studies_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.study_counts (
    study_id bigint NOT NULL,
    state text NOT NULL,
    trials bigint NOT NULL
);
CREATE TABLE public.study_datasets (
    study_id bigint NOT NULL,
    hash text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.study_parameters (
    study_id bigint NOT NULL,
    name text NOT NULL
);
CREATE TABLE public.study_seeds (
    study_id bigint NOT NULL,
    seed bigint NOT NULL
);
CREATE TABLE public.workers (
    name text NOT NULL,
    slots integer NOT NULL,
    memory bigint NOT NULL,
    revision integer NOT NULL,
    kernel text NOT NULL,
    version text NOT NULL,
    joined_at timestamp with time zone NOT NULL,
    seen_at timestamp with time zone NOT NULL
);
INSERT INTO public.coordinator VALUES ('6e7698b4acb717463bcedbb53157bbff', 2, NULL);
INSERT INTO public.dataset_chunks VALUES ('5aa5d38c7e51ffbd5600a48445e051203f45819ac1f41c0e23bb8151d10e6215', 0, '\x535357505345540106020000040201610162010201020102000000000000803f0000803f00000000cdcc4c3ecdcc4c3f6666663f9a99993ecdcccc3d3333333f3333333fcdcccc3d');
INSERT INTO public.dataset_chunks VALUES ('3e8ce1340235bc8e1be1bfe1614f5282300267133512a96c1680ee04e69ea655', 0, '\x535357505345540106020000040201610162010201020102cdcccc3d6666663fcdcc4c3f00000000cdcccc3ecdcc4c3f0000803f9a99993e000000009a99193f9a99193fcdcc4c3e');
INSERT INTO public.datasets VALUES ('5aa5d38c7e51ffbd5600a48445e051203f45819ac1f41c0e23bb8151d10e6215', 72, '2026-12-27 11:42:57.110854+00');
INSERT INTO public.datasets VALUES ('3e8ce1340235bc8e1be1bfe1614f5282300267133512a96c1680ee04e69ea655', 72, '2026-12-27 11:42:57.112158+00');
INSERT INTO public.sparsesweep_migrations VALUES (1, 0, true, '2026-12-27 11:42:56.655698');
INSERT INTO public.sparsesweep_migrations VALUES (2, 1, true, '2026-12-27 11:42:56.663475');
INSERT INTO public.sparsesweep_migrations VALUES (3, 2, true, '2026-12-27 11:42:56.735732');
INSERT INTO public.sparsesweep_migrations VALUES (4, 3, true, '2026-12-27 11:42:56.746319');
INSERT INTO public.studies OVERRIDING SYSTEM VALUE VALUES (1, 'finished', 'active', '', 0, 1, 'grid', 'validation_accuracy', 'maximize', 2, 0, '232cab0f88ce2ff0cb94f5bd678de265', '{"name":"finished","method":"grid","metric":{"name":"validation_accuracy","goal":"maximize"},"seeds":[0,1],"priority":0,"data":{"source":{"set":"5aa5d38c7e51ffbd5600a48445e051203f45819ac1f41c0e23bb8151d10e6215","size":{"samples":6,"features":2,"train":6,"test":0}},"target":{"set":"3e8ce1340235bc8e1be1bfe1614f5282300267133512a96c1680ee04e69ea655","train":4,"test":2,"size":{"samples":6,"features":2,"train":4,"test":2}},"classes":2},"layouts":{"source":{"features":["x","y"],"labels":"label"},"target":{"features":["x","y"],"labels":"label"}},"parameters":{"epochs":{"values":[1]},"iterations":{"values":[2]},"model":{"values":["logistic","ptdsc"]},"neighbors":{"values":[2]}}}', 0, 0, '2026-12-27 11:42:56.798838+00', '');
INSERT INTO public.studies OVERRIDING SYSTEM VALUE VALUES (2, 'waiting', 'active', '', 0, 1, 'grid', 'validation_accuracy', 'maximize', 2, 0, '232cab0f88ce2ff0cb94f5bd678de265', '{"name":"waiting","method":"grid","metric":{"name":"validation_accuracy","goal":"maximize"},"seeds":[0,2],"priority":0,"data":{"source":{"set":"5aa5d38c7e51ffbd5600a48445e051203f45819ac1f41c0e23bb8151d10e6215","size":{"samples":6,"features":2,"train":6,"test":0}},"target":{"set":"3e8ce1340235bc8e1be1bfe1614f5282300267133512a96c1680ee04e69ea655","train":4,"test":2,"size":{"samples":6,"features":2,"train":4,"test":2}},"classes":2},"layouts":{"source":{"features":["x","y"],"labels":"label"},"target":{"features":["x","y"],"labels":"label"}},"parameters":{"epochs":{"values":[1]},"iterations":{"values":[2]},"model":{"values":["ptdsc"]},"neighbors":{"values":[2]}}}', 0, 0, '2026-12-27 11:42:57.108809+00', '');
INSERT INTO public.study_configs VALUES (1, 2, 'd6892d2623e718e6b79973c7d2163e96', 2, 2, 1, 0, 1, 0, 2, '\x0001322030782e38702b322030782e38702b32', '\x0001322030782e38702b322030782e38702b32', false, -1);
INSERT INTO public.study_configs VALUES (1, 1, '0a02b518c3569cacd34611ae1c8e6f11', 1, 2, 1, 0, 1, 0, 2, '\x0001322030782e38702b322030782e38702b32', '\x0001322030782e38702b322030782e38702b32', false, -1);
INSERT INTO public.study_configs VALUES (2, 1, 'd6892d2623e718e6b79973c7d2163e96', 2, 1, 1, NULL, 1, NULL, 1, '\x0001312030782e38702b312030782e38702b31', '\x0001312030782e38702b312030782e38702b31', true, -1);
INSERT INTO public.study_counts VALUES (1, 'pending', 0);
INSERT INTO public.study_counts VALUES (1, 'succeeded', 4);
INSERT INTO public.study_counts VALUES (2, 'pending', 1);
INSERT INTO public.study_counts VALUES (2, 'succeeded', 1);
INSERT INTO public.study_datasets VALUES (1, '5aa5d38c7e51ffbd5600a48445e051203f45819ac1f41c0e23bb8151d10e6215');
INSERT INTO public.study_datasets VALUES (1, '3e8ce1340235bc8e1be1bfe1614f5282300267133512a96c1680ee04e69ea655');
INSERT INTO public.study_datasets VALUES (2, '5aa5d38c7e51ffbd5600a48445e051203f45819ac1f41c0e23bb8151d10e6215');
INSERT INTO public.study_datasets VALUES (2, '3e8ce1340235bc8e1be1bfe1614f5282300267133512a96c1680ee04e69ea655');
INSERT INTO public.study_effects VALUES ('model=logistic', 1, 'model', 'logistic', 2, 1, 1, '\x0001322030782e38702b322030782e38702b32', NULL);
INSERT INTO public.study_effects VALUES ('model=ptdsc', 1, 'model', 'ptdsc', 2, 1, 1, '\x0001322030782e38702b322030782e38702b32', NULL);
INSERT INTO public.study_parameters VALUES (1, 'model');
INSERT INTO public.study_seeds VALUES (1, 0);
INSERT INTO public.study_seeds VALUES (1, 1);
INSERT INTO public.study_seeds VALUES (2, 0);
INSERT INTO public.study_seeds VALUES (2, 2);
INSERT INTO public.study_trials VALUES (1, 1, 1, '0a02b518c3569cacd34611ae1c8e6f11', 'logistic', 0, 'succeeded', 1, '\x000000000000f03f000000000000f03f000000000000f03f010000000000f87f000000000000f03f000000000000f03ffdffffffffffef3f000000000000f03f000000000000f03f000000000000f03f000000000000f03f000000000000f03f000000000000f03f000000000000f03f', '2026-12-27 11:42:56.861783+00', NULL, 0.00044875, NULL);
INSERT INTO public.study_trials VALUES (2, 1, 2, 'd6892d2623e718e6b79973c7d2163e96', 'ptdsc neighbors=2 iterations=2 epochs=1', 0, 'succeeded', 1, '\x000000000000f03f000000000000f03f000000000000f03f010000000000f87f000000000000f03f000000000000f03ffdffffffffffef3f000000000000f03f000000000000f03f000000000000f03f000000000000f03f000000000000f03f000000000000f03f000000000000f03f', '2026-12-27 11:42:56.869162+00', NULL, 0.001865743, NULL);
INSERT INTO public.study_trials VALUES (3, 1, 3, '0a02b518c3569cacd34611ae1c8e6f11', 'logistic', 1, 'succeeded', 1, '\x000000000000f03f000000000000f03f000000000000f03f010000000000f87f000000000000f03f000000000000f03f000000000000f03f000000000000f03f000000000000f03f000000000000f03f000000000000f03f000000000000f03f000000000000f03f000000000000f03f', '2026-12-27 11:42:56.863102+00', NULL, 0.000246742, NULL);
INSERT INTO public.study_trials VALUES (4, 1, 4, 'd6892d2623e718e6b79973c7d2163e96', 'ptdsc neighbors=2 iterations=2 epochs=1', 1, 'succeeded', 1, '\x000000000000f03f000000000000f03f000000000000f03f010000000000f87f000000000000f03f000000000000f03f000000000000f03f000000000000f03f000000000000f03f000000000000f03f000000000000f03f000000000000f03f000000000000f03f000000000000f03f', '2026-12-27 11:42:56.864864+00', NULL, 0.001011505, NULL);
INSERT INTO public.study_trials VALUES (5, 2, 2, 'd6892d2623e718e6b79973c7d2163e96', 'ptdsc neighbors=2 iterations=2 epochs=1', 2, 'pending', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.study_trials VALUES (2, 2, 1, 'd6892d2623e718e6b79973c7d2163e96', 'ptdsc neighbors=2 iterations=2 epochs=1', 0, 'succeeded', 1, '\x000000000000f03f000000000000f03f000000000000f03f010000000000f87f000000000000f03f000000000000f03ffdffffffffffef3f000000000000f03f000000000000f03f000000000000f03f000000000000f03f000000000000f03f000000000000f03f000000000000f03f', '2026-12-27 11:42:56.869162+00', NULL, 0.001865743, NULL);
INSERT INTO public.trials VALUES (1, 'e217600219fea1d835ca81f1ce83802a', 0, 'logistic', NULL, NULL, NULL, NULL, NULL, '{"pca": 0, "crop": false, "model": "logistic", "deskew": false, "impute": "median", "rescale": "range", "scale_on": "each", "image_size": 0, "sample_norm": 0, "standardize": "none", "class_shares": "equal", "class_weight": "none", "classifier_c": 1, "matching_rounds": 0, "labeled_fraction": 0, "self_training_rounds": 0}', 'succeeded', 1, 0, 'vm-21966-bc2l', '2026-12-27 11:42:56.837418+00', '2026-12-27 11:42:56.861783+00', 0.00044875, NULL, 'converged', 'avx2', '(devel)', 1, 1, 1, NULL, 1, 1, 0.9999999999999997, '\x000000000000f03f000000000000f03f000000000000f03f010000000000f87f000000000000f03f000000000000f03ffdffffffffffef3f000000000000f03f000000000000f03f000000000000f03f000000000000f03f000000000000f03f000000000000f03f000000000000f03f', NULL, '{"counts": [[1, 0], [0, 1]], "classes": ["a", "b"], "samples": "test"}', NULL, 1, 1, 1, 1, 1, 1, 1, '{"scores": {"test_auc": 0.5, "test_accuracy": 0.5, "test_macro_f1": 0.3333333333333333, "train_accuracy": 0.5, "validation_auc": 0.5, "label_free_score": 0, "validation_accuracy": 0.5, "validation_macro_f1": 0.3333333333333333, "test_balanced_accuracy": 0.5, "source_validation_accuracy": 0.5, "unsupervised_test_accuracy": 0.5, "validation_balanced_accuracy": 0.5, "unsupervised_validation_accuracy": 0.5}, "one_class": false}', false);
INSERT INTO public.trials VALUES (3, '9434208018e6839a7c09e7181c42450c', 1, 'logistic', NULL, NULL, NULL, NULL, NULL, '{"pca": 0, "crop": false, "model": "logistic", "deskew": false, "impute": "median", "rescale": "range", "scale_on": "each", "image_size": 0, "sample_norm": 0, "standardize": "none", "class_shares": "equal", "class_weight": "none", "classifier_c": 1, "matching_rounds": 0, "labeled_fraction": 0, "self_training_rounds": 0}', 'succeeded', 1, 0, 'vm-21966-bc2l', '2026-12-27 11:42:56.862458+00', '2026-12-27 11:42:56.863102+00', 0.000246742, NULL, 'converged', 'avx2', '(devel)', 1, 1, 1, NULL, 1, 1, 1, '\x000000000000f03f000000000000f03f000000000000f03f010000000000f87f000000000000f03f000000000000f03f000000000000f03f000000000000f03f000000000000f03f000000000000f03f000000000000f03f000000000000f03f000000000000f03f000000000000f03f', NULL, '{"counts": [[1, 0], [0, 1]], "classes": ["a", "b"], "samples": "test"}', NULL, 1, 1, 1, 1, 1, 1, 1, '{"scores": {"test_auc": 0.5, "test_accuracy": 0.5, "test_macro_f1": 0.3333333333333333, "train_accuracy": 0.5, "validation_auc": 0.5, "label_free_score": 0, "validation_accuracy": 0.5, "validation_macro_f1": 0.3333333333333333, "test_balanced_accuracy": 0.5, "source_validation_accuracy": 0.5, "unsupervised_test_accuracy": 0.5, "validation_balanced_accuracy": 0.5, "unsupervised_validation_accuracy": 0.5}, "one_class": false}', false);
INSERT INTO public.trials VALUES (4, 'f023e5f2bc0ab48d9c23efd5644bb0a3', 1, 'ptdsc', 0.05, 10000, 10000, 1, 0, '{"mu": 10000, "pca": 0, "crop": false, "mu_p": 10000, "atoms": 0, "model": "ptdsc", "prior": 0.005, "deskew": false, "epochs": 1, "impute": "median", "lambda": 0.05, "gamma_p": 1, "rescale": "range", "scale_on": "each", "neighbors": 2, "optimizer": "fast", "batch_size": 256, "image_size": 0, "iterations": 2, "sample_norm": 0, "standardize": "none", "class_shares": "equal", "class_weight": "none", "classifier_c": 1, "lambda_basis": 0, "lambda_ortho": 0, "lambda_retain": 0, "learning_rate": 1, "projection_dim": 0, "matching_rounds": 0, "labeled_fraction": 0, "learning_rate_decay": 0.1, "self_training_rounds": 0}', 'succeeded', 1, 0, 'vm-21966-bc2l', '2026-12-27 11:42:56.86344+00', '2026-12-27 11:42:56.864864+00', 0.001011505, NULL, 'iteration_limit', 'avx2', '(devel)', 1, 1, 1, NULL, 1, 1, 1, '\x000000000000f03f000000000000f03f000000000000f03f010000000000f87f000000000000f03f000000000000f03f000000000000f03f000000000000f03f000000000000f03f000000000000f03f000000000000f03f000000000000f03f000000000000f03f000000000000f03f', '[{"loss": 5.995907281957322, "step": 1, "phase": "unsupervised"}, {"loss": 5.584432114625063, "step": 2, "phase": "unsupervised"}, {"loss": 0.5515397132560519, "step": 3, "phase": "supervised"}]', '{"counts": [[1, 0], [0, 1]], "classes": ["a", "b"], "samples": "test"}', NULL, 1, 1, 1, 1, 1, 1, 1, '{"scores": {"test_auc": 0.5, "test_accuracy": 0.5, "test_macro_f1": 0.3333333333333333, "train_accuracy": 0.5, "validation_auc": 0.5, "label_free_score": 0, "validation_accuracy": 0.5, "validation_macro_f1": 0.3333333333333333, "test_balanced_accuracy": 0.5, "source_validation_accuracy": 0.5, "unsupervised_test_accuracy": 0.5, "validation_balanced_accuracy": 0.5, "unsupervised_validation_accuracy": 0.5}, "one_class": false}', false);
INSERT INTO public.trials VALUES (2, 'c0cbe0534c37cde239055007a788495d', 0, 'ptdsc', 0.05, 10000, 10000, 1, 0, '{"mu": 10000, "pca": 0, "crop": false, "mu_p": 10000, "atoms": 0, "model": "ptdsc", "prior": 0.005, "deskew": false, "epochs": 1, "impute": "median", "lambda": 0.05, "gamma_p": 1, "rescale": "range", "scale_on": "each", "neighbors": 2, "optimizer": "fast", "batch_size": 256, "image_size": 0, "iterations": 2, "sample_norm": 0, "standardize": "none", "class_shares": "equal", "class_weight": "none", "classifier_c": 1, "lambda_basis": 0, "lambda_ortho": 0, "lambda_retain": 0, "learning_rate": 1, "projection_dim": 0, "matching_rounds": 0, "labeled_fraction": 0, "learning_rate_decay": 0.1, "self_training_rounds": 0}', 'succeeded', 1, 0, 'vm-21966-bc2l', '2026-12-27 11:42:56.837392+00', '2026-12-27 11:42:56.869162+00', 0.001865743, NULL, 'iteration_limit', 'avx2', '(devel)', 1, 1, 1, NULL, 1, 1, 0.9999999999999997, '\x000000000000f03f000000000000f03f000000000000f03f010000000000f87f000000000000f03f000000000000f03ffdffffffffffef3f000000000000f03f000000000000f03f000000000000f03f000000000000f03f000000000000f03f000000000000f03f000000000000f03f', '[{"loss": 5.877866417030576, "step": 1, "phase": "unsupervised"}, {"loss": 5.873837929475114, "step": 2, "phase": "unsupervised"}, {"loss": 0.5151810970152494, "step": 3, "phase": "supervised"}]', '{"counts": [[1, 0], [0, 1]], "classes": ["a", "b"], "samples": "test"}', NULL, 1, 1, 1, 1, 1, 1, 1, '{"scores": {"test_auc": 0.5, "test_accuracy": 0.5, "test_macro_f1": 0.3333333333333333, "train_accuracy": 0.5, "validation_auc": 0.5, "label_free_score": 0, "validation_accuracy": 0.5, "validation_macro_f1": 0.3333333333333333, "test_balanced_accuracy": 0.5, "source_validation_accuracy": 0.5, "unsupervised_test_accuracy": 0.5, "validation_balanced_accuracy": 0.5, "unsupervised_validation_accuracy": 0.5}, "one_class": false}', false);
INSERT INTO public.trials VALUES (5, '0649c2c1c1984105bb91fb2031db02b8', 2, 'ptdsc', 0.05, 10000, 10000, 1, 0, '{"mu": 10000, "pca": 0, "crop": false, "mu_p": 10000, "atoms": 0, "model": "ptdsc", "prior": 0.005, "deskew": false, "epochs": 1, "impute": "median", "lambda": 0.05, "gamma_p": 1, "rescale": "range", "scale_on": "each", "neighbors": 2, "optimizer": "fast", "batch_size": 256, "image_size": 0, "iterations": 2, "sample_norm": 0, "standardize": "none", "class_shares": "equal", "class_weight": "none", "classifier_c": 1, "lambda_basis": 0, "lambda_ortho": 0, "lambda_retain": 0, "learning_rate": 1, "projection_dim": 0, "matching_rounds": 0, "labeled_fraction": 0, "learning_rate_decay": 0.1, "self_training_rounds": 0}', 'pending', 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false);
SELECT pg_catalog.setval('public.sparsesweep_migrations_id_seq', 4, true);
SELECT pg_catalog.setval('public.studies_id_seq', 2, true);
ALTER TABLE ONLY public.dataset_chunks
    ADD CONSTRAINT dataset_chunks_pkey PRIMARY KEY (hash, "position");
ALTER TABLE ONLY public.datasets
    ADD CONSTRAINT datasets_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.leases
    ADD CONSTRAINT leases_pkey PRIMARY KEY (trial_id);
ALTER TABLE ONLY public.rung_scores
    ADD CONSTRAINT rung_scores_pkey PRIMARY KEY (study_id, config, seed, step);
ALTER TABLE ONLY public.sparsesweep_migrations
    ADD CONSTRAINT sparsesweep_migrations_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.studies
    ADD CONSTRAINT studies_name_key UNIQUE (name);
ALTER TABLE ONLY public.studies
    ADD CONSTRAINT studies_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.study_configs
    ADD CONSTRAINT study_configs_pkey PRIMARY KEY (config, study_id);
ALTER TABLE ONLY public.study_counts
    ADD CONSTRAINT study_counts_pkey PRIMARY KEY (study_id, state);
ALTER TABLE ONLY public.study_datasets
    ADD CONSTRAINT study_datasets_pkey PRIMARY KEY (study_id, hash);
ALTER TABLE ONLY public.study_effects
    ADD CONSTRAINT study_effects_pkey PRIMARY KEY (setting, study_id);
ALTER TABLE ONLY public.study_parameters
    ADD CONSTRAINT study_parameters_pkey PRIMARY KEY (study_id, name);
ALTER TABLE ONLY public.study_seeds
    ADD CONSTRAINT study_seeds_pkey PRIMARY KEY (study_id, seed);
ALTER TABLE ONLY public.study_trials
    ADD CONSTRAINT study_trials_pkey PRIMARY KEY (trial_id, study_id);
ALTER TABLE ONLY public.trials
    ADD CONSTRAINT trials_hash_legacy_key UNIQUE (hash, legacy);
ALTER TABLE ONLY public.trials
    ADD CONSTRAINT trials_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (name);
CREATE INDEX study_configs_by_rank ON public.study_configs USING btree (study_id, incomplete, rank_key, "position");
CREATE INDEX study_effects_by_study ON public.study_effects USING btree (study_id);
CREATE INDEX study_trials_by_state ON public.study_trials USING btree (study_id, state, "position");
ALTER TABLE ONLY public.dataset_chunks
    ADD CONSTRAINT dataset_chunks_hash_fkey FOREIGN KEY (hash) REFERENCES public.datasets(hash) ON DELETE CASCADE;
ALTER TABLE ONLY public.rung_scores
    ADD CONSTRAINT rung_scores_study_id_fkey FOREIGN KEY (study_id) REFERENCES public.studies(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.study_counts
    ADD CONSTRAINT study_counts_study_id_fkey FOREIGN KEY (study_id) REFERENCES public.studies(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.study_datasets
    ADD CONSTRAINT study_datasets_hash_fkey FOREIGN KEY (hash) REFERENCES public.datasets(hash);
ALTER TABLE ONLY public.study_datasets
    ADD CONSTRAINT study_datasets_study_id_fkey FOREIGN KEY (study_id) REFERENCES public.studies(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.study_parameters
    ADD CONSTRAINT study_parameters_study_id_fkey FOREIGN KEY (study_id) REFERENCES public.studies(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.study_seeds
    ADD CONSTRAINT study_seeds_study_id_fkey FOREIGN KEY (study_id) REFERENCES public.studies(id) ON DELETE CASCADE;
