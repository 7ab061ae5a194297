"""The other learners, each on one thread, and the test error of any of them."""

import numpy as np
import pandas as pd

import real_data

_ROUNDS, _RATE, _PATIENCE = 10_000, 0.05, 50


def _is_class(y):
    return isinstance(y.dtype, pd.CategoricalDtype)


def _coded(y):
    return y.cat.codes if _is_class(y) else y


def ebm(x, y):
    """Fit interpret's Explainable Boosting Machine with its defaults."""
    from interpret import glassbox

    kind = "Classifier" if _is_class(y) else "Regressor"
    return getattr(glassbox, f"ExplainableBoosting{kind}")(n_jobs=1).fit(x, _coded(y))


def lightgbm(x, y):
    """Choose LightGBM's rounds by early stopping on a fifth of the rows, and refit on all."""
    import lightgbm as lgb

    kind = lgb.LGBMClassifier if _is_class(y) else lgb.LGBMRegressor
    settings = {"learning_rate": _RATE, "n_jobs": 1, "random_state": 1, "verbose": -1}
    inner, (held_x, held_y) = real_data.split(x, _coded(y))
    stop = [lgb.early_stopping(_PATIENCE, verbose=False)]
    trial = kind(n_estimators=_ROUNDS, **settings)
    trial.fit(*inner, eval_X=held_x, eval_y=held_y, callbacks=stop)
    return kind(n_estimators=trial.best_iteration_, **settings).fit(x, _coded(y))


def xgboost(x, y):
    """The same for XGBoost."""
    import xgboost as xgb

    kind = xgb.XGBClassifier if _is_class(y) else xgb.XGBRegressor
    settings = {"learning_rate": _RATE, "n_jobs": 1, "random_state": 1, "enable_categorical": True}
    inner, held_out = real_data.split(x, _coded(y))
    trial = kind(n_estimators=_ROUNDS, early_stopping_rounds=_PATIENCE, **settings)
    trial.fit(*inner, eval_set=[held_out], verbose=False)
    return kind(n_estimators=trial.best_iteration + 1, **settings).fit(x, _coded(y))


def predictions(peer, x):
    """Return a peer's predicted values, or its probabilities."""
    return peer.predict_proba(x) if hasattr(peer, "predict_proba") else peer.predict(x)


def error(predicted, y):
    """Return the RMSE, or the log-loss."""
    predicted = np.asarray(predicted)
    if _is_class(y):
        return -np.log(predicted[np.arange(len(y)), _coded(y)]).mean()
    return np.sqrt(np.mean((predicted.ravel() - y.to_numpy()) ** 2))
