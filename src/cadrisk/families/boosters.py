"""CatBoost, XGBoost and LightGBM."""

import tempfile
from pathlib import Path
from typing import Any

from cadrisk.arrays import Array
from cadrisk.families.family import Family, Params, Prefixes
from cadrisk.model.predictors.boosters import CatBoost, LightGBM, XGBoost
from cadrisk.model.predictors.with_rows import output_of
from cadrisk.outcomes.layouts import TrainingRows


def _safe(names: str) -> frozenset[str]:
    return frozenset(names.split())


def _gains(fitted: Any) -> Array:
    return fitted.feature_importances_


def _catboost(fitted: Any, rows: TrainingRows) -> CatBoost:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.cbm")
        fitted.save_model(str(path))
        return CatBoost(path.read_bytes(), classifies=hasattr(fitted, "predict_proba"))


def _catboost_output(fitted: Any, Z: Array, size: int = 0) -> Array:
    return output_of(fitted, Z, ntree_end=size, thread_count=1)


def _catboost_ignores_size(params: Params) -> bool:
    """CatBoost derives its learning rate from the size, and its leaf estimation too below 200 trees."""
    fixed_leaves = params["iterations"] >= 200 or "leaf_estimation_iterations" in params
    return params.get("learning_rate") is not None and fixed_leaves


def _catboost_kept_its_trees(fitted: Any, size: int) -> bool:
    """Other parameters can switch on these, under which later trees shrink the earlier ones."""
    chosen = fitted.get_all_params()
    return fitted.tree_count_ == size and not chosen.get("model_shrink_rate") and not chosen.get("langevin")


def _xgboost(fitted: Any, rows: TrainingRows) -> XGBoost:
    return XGBoost(bytes(fitted.get_booster().save_raw("ubj")), classifies=hasattr(fitted, "predict_proba"))


def _lightgbm(fitted: Any, rows: TrainingRows) -> LightGBM:
    return LightGBM(fitted.booster_.model_to_string().encode(), classifies=hasattr(fitted, "predict_proba"))


_CATBOOST = Family(
    scale="log_odds",
    describe=_catboost,
    output=_catboost_output,
    prefixes=Prefixes(
        "iterations",
        _safe(
            "learning_rate depth l2_leaf_reg random_strength rsm border_count subsample bagging_temperature "
            "leaf_estimation_iterations min_data_in_leaf class_weights auto_class_weights scale_pos_weight "
            "random_state random_seed thread_count logging_level verbose allow_writing_files"
        ),
        _catboost_output,
        holds=_catboost_ignores_size,
        is_whole=_catboost_kept_its_trees,
    ),
    gains=_gains,
    arguments=dict,  # it refuses a tuple for some lists
)
_XGBOOST = Family(
    scale="log_odds",
    describe=_xgboost,
    prefixes=Prefixes(
        "n_estimators",
        _safe(
            "learning_rate max_depth max_leaves max_bin grow_policy min_child_weight gamma max_delta_step "
            "subsample colsample_bytree colsample_bylevel colsample_bynode reg_alpha reg_lambda tree_method "
            "scale_pos_weight monotone_constraints objective importance_type random_state n_jobs verbosity"
        ),
        lambda fitted, Z, size: output_of(fitted, Z, iteration_range=(0, size)),
        is_whole=lambda fitted, size: fitted.get_booster().num_boosted_rounds() == size,
    ),
    gains=_gains,
)
# LightGBM takes these beside its constructor's arguments, and would ignore a misspelt one in silence.
_LIGHTGBM_EXTRAS = _safe(
    "extra_trees feature_fraction_bynode max_bin min_data_in_bin path_smooth monotone_constraints "
    "is_unbalance scale_pos_weight deterministic force_col_wise verbose"
)
_LIGHTGBM = Family(
    scale="log_odds",
    describe=_lightgbm,
    prefixes=Prefixes(
        "n_estimators",
        _LIGHTGBM_EXTRAS
        | _safe(
            "learning_rate num_leaves max_depth min_child_samples min_child_weight min_split_gain "
            "subsample subsample_freq colsample_bytree reg_alpha reg_lambda class_weight importance_type "
            "random_state n_jobs"
        ),
        lambda fitted, Z, size: output_of(fitted, Z, num_iteration=size),
        # A round that finds no split leaves no tree, and the later trees move up.
        is_whole=lambda fitted, size: fitted.booster_.current_iteration() == size,
    ),
    gains=_gains,
    extra_parameters=(*_LIGHTGBM_EXTRAS, "drop_rate"),
)

CATBOOST = {"CatBoostClassifier": _CATBOOST, "CatBoostRegressor": _CATBOOST}
XGBOOST = {"XGBClassifier": _XGBOOST, "XGBRegressor": _XGBOOST}
LIGHTGBM = {"LGBMClassifier": _LIGHTGBM, "LGBMRegressor": _LIGHTGBM}
