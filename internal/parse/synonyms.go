package parse

// abbreviations are of single words of a name.
var abbreviations = map[string]string{
	"val": "validation", "valid": "validation", "eval": "validation", "dev": "validation", "training": "train",
	"acc": "accuracy", "bal": "balanced", "auroc": "auc", "lr": "learningrate", "iter": "iterations", "iters": "iterations",
	"img": "image", "dimension": "dim", "src": "source", "tgt": "target", "num": "n", "nb": "n",
}

// otherTerms are one letter from a word of ours, and mean something else.
var otherTerms = []string{"micro", "text", "best", "rest", "speed", "shared", "stop", "tsne"}

// synonyms gives for a name what scikit-learn, Keras, Optuna, Ray Tune, pandas and the papers call
// the same thing. A term that means different things in different tools, such as alpha or a bare
// accuracy, is left out.
var synonyms = map[string]string{
	// Keys of a study
	"method":          "sampler search search_alg strategy",
	"metric":          "metrics objective scoring monitor",
	"goal":            "direction mode",
	"seeds":           "random_state random_seed",
	"run_cap":         "n_trials max_trials n_runs max_runs count",
	"trial_timeout":   "max_trial_time time_per_trial",
	"early_terminate": "early_termination pruner",
	"eta":             "reduction_factor factor",
	"min_iter":        "min_resource min_resources grace_period",
	"data":            "dataset datasets",
	"parameters":      "params hyperparameters hparams param_grid param_distributions param_space search_space",
	"values":          "choices options",
	"min":             "low lower minimum min_value",
	"max":             "high upper maximum max_value",
	"q":               "step",

	// Keys of a domain
	"path":           "file filename file_name filepath file_path",
	"features":       "x usecols feature_columns",
	"labels":         "y target label_column label_col target_column target_col",
	"train":          "train_size n_train",
	"test":           "test_size n_test",
	"where":          "filter",
	"exclude":        "drop ignore drop_columns",
	"id":             "index_col id_column",
	"categorical":    "categorical_features cat_features",
	"missing_values": "na_values",
	"separator":      "sep delimiter",
	"worksheet":      "sheet sheet_name",

	// Parameters
	"model":                "models estimator",
	"pca":                  "n_components pca_components pca_dim",
	"atoms":                "n_components n_atoms dictionary_size dict_size n_bases",
	"neighbors":            "n_neighbors n_neighbours",
	"iterations":           "max_iter n_iter",
	"classifier_c":         "c",
	"sparsity":             "n_nonzero_coefs transform_n_nonzero_coefs",
	"self_training_rounds": "self_training",
	"impute":               "imputer imputation",
	"epochs":               "n_epochs nb_epoch max_epochs",
	"batch_size":           "batch bs",
	"learning_rate":        "lr learning_rate_init eta0",
	"learning_rate_decay":  "lr_decay",

	// Values
	"maximize":           "max",
	"minimize":           "min",
	"grid":               "grid_search",
	"random":             "random_search randomized",
	"bayes":              "bayesian bayesian_optimization",
	"hyperband":          "asha successive_halving",
	"log_uniform_values": "loguniform",
	"int_uniform":        "randint int",
	"logistic":           "lr logreg logistic_regression LogisticRegression",
	"svm":                "linear_svm linear_svc LinearSVC",
	"majority":           "dummy DummyClassifier most_frequent",
	"zscore":             "standard StandardScaler",
	"columns":            "cols",

	// Metrics
	"validation_accuracy":          "val_categorical_accuracy val_sparse_categorical_accuracy val_binary_accuracy",
	"validation_balanced_accuracy": "balanced_accuracy",
	"validation_macro_f1":          "macro_f1",
	"validation_auc":               "auc roc_auc val_roc_auc",
}
