# The mean log-odds of three models that err in different ways. Its SHAP values are exact.
label: Recommended ensemble
levels:
  - - logistic
    - boosting:
        base: catboost
        label: Shallow CatBoost
        params: {depth: 3, learning_rate: 0.03, l2_leaf_reg: 10, border_count: 64}
        grid: {iterations: [200, 300, 450]}
    # LightGBM's forest works in log-odds, so that its contributions add to the others'.
    - forest:
        base: lightgbm
        label: Randomised forest
        grid: null
        params:
          boosting_type: rf
          extra_trees: true
          n_estimators: 150
          num_leaves: 48
          min_child_samples: 3
          subsample: 0.7
          feature_fraction_bynode: 0.4
  - [average]
