SELECT trial_id, config_id, kernel, stop_reason, train_accuracy, validation_accuracy, test_accuracy, source_test_accuracy,
    unsupervised_validation_accuracy, unsupervised_test_accuracy, label_free_score
FROM results ORDER BY position
