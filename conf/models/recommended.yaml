# The mean log-odds of three models that err in different ways. Its SHAP values are exact.
label: Recommended ensemble
levels:
  # Smooth and additive, which is most of the signal in clinical tables.
  - - logistic_spline
    # Low-order interactions and sharp steps.
    - boosting:
        base: catboost_plain
        label: Shallow CatBoost
        params: {depth: 4, iterations: 210, learning_rate: 0.05, l2_leaf_reg: 6, random_strength: 4, rsm: 0.5,
                 border_count: 64, leaf_estimation_iterations: 1}
    # Random cut points smooth the steps, as a forest does, but in log-odds, so that contributions add up.
    - random_boosting:
        base: lightgbm
        label: Randomised LightGBM
        params: {extra_trees: true, num_leaves: 6, learning_rate: 0.05, min_child_samples: 5, subsample: 0.7,
                 feature_fraction_bynode: 0.4, reg_lambda: 3}
        grid: {n_estimators: [60, 120, 180]}
  - [average]
