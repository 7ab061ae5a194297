"""The other learners, on one thread. Each takes `suite.Rows` and returns how to predict others.

The learners whose models are sums of tables set that function's `components`.
"""

import json

import numpy as np

_ROUNDS, _RATE, _PATIENCE = 10_000, 0.05, 50


def _coded(rows):
    return rows.y.cat.codes if rows.is_class else rows.y


def _predictor(model, rows, prepared=lambda x: x, components=None):
    def predict(new):
        return (model.predict_proba if rows.is_class else model.predict)(prepared(new.x))

    predict.components = components
    return predict


def _with_last_fifth_apart(rows):
    places = np.arange(len(rows.y))
    return map(rows.take, np.split(places, [int(0.8 * len(places))]))


def _as_text(x):
    return x.assign(
        **{name: x[name].astype(object).map(str) for name in x.select_dtypes("category")}
    )


def lightgbm(rows, monotone=None):
    """Choose the rounds by early stopping on the last fifth of the rows, and refit on all."""
    import lightgbm as lgb

    settings = {"learning_rate": _RATE, "n_jobs": 1, "random_state": 1, "verbose": -1}
    if rows.loss:
        settings["objective"] = rows.loss
    if monotone:
        settings["monotone_constraints"] = [monotone.get(name, 0) for name in rows.x]
    kind = lgb.LGBMClassifier if rows.is_class else lgb.LGBMRegressor

    def start(some):
        # With a starting score, LightGBM fits no constant of its own.
        if some.offset is not None:
            return some.offset + np.log(rows.y.sum() / np.exp(rows.offset).sum())

    def fit(model, some, **more):
        return model.fit(some.x, _coded(some), some.weights, start(some), **more)

    inner, held = _with_last_fifth_apart(rows)
    trial = fit(
        kind(n_estimators=_ROUNDS, **settings),
        inner,
        eval_X=held.x,
        eval_y=_coded(held),
        eval_sample_weight=[held.weights],
        eval_init_score=[start(held)],
        callbacks=[lgb.early_stopping(_PATIENCE, verbose=False)],
    )
    model = fit(kind(n_estimators=trial.best_iteration_, **settings), rows)
    if rows.offset is None:
        return _predictor(model, rows)
    return lambda new: model.predict(new.x) * np.exp(start(new))


def xgboost(rows):
    """The same for XGBoost, without weights or offset."""
    import xgboost as xgb

    kind = xgb.XGBClassifier if rows.is_class else xgb.XGBRegressor
    settings = {"learning_rate": _RATE, "n_jobs": 1, "random_state": 1, "enable_categorical": True}
    inner, held = _with_last_fifth_apart(rows)
    trial = kind(n_estimators=_ROUNDS, early_stopping_rounds=_PATIENCE, **settings)
    trial.fit(inner.x, _coded(inner), eval_set=[(held.x, _coded(held))], verbose=False)
    model = kind(n_estimators=trial.best_iteration + 1, **settings)
    return _predictor(model.fit(rows.x, _coded(rows)), rows)


def catboost(rows):
    """Fit CatBoost with its defaults."""
    import catboost as cb

    factors = list(rows.x.select_dtypes("category"))
    kind = cb.CatBoostClassifier if rows.is_class else cb.CatBoostRegressor
    model = kind(thread_count=1, verbose=False, allow_writing_files=False, cat_features=factors)
    return _predictor(model.fit(_as_text(rows.x), _coded(rows)), rows, _as_text)


def ebm(rows):
    """Fit interpret's Explainable Boosting Machine with its defaults."""
    from interpret import glassbox

    kind = "Classifier" if rows.is_class else "Regressor"
    model = getattr(glassbox, f"ExplainableBoosting{kind}")(n_jobs=1).fit(rows.x, _coded(rows))
    return _predictor(model, rows, components=len(model.term_names_))


def tboost(rows):
    """Fit t-boost with its defaults."""
    import polars as pl
    import t_boost

    def frame(x):
        numbers = {name: x[name].to_numpy(float) for name in x.select_dtypes(exclude="category")}
        return pl.DataFrame(_as_text(x).to_dict("list") | numbers)

    kind = t_boost.TBoostClassifier if rows.is_class else t_boost.TBoostRegressor
    model = kind(n_jobs=1).fit(frame(rows.x), _coded(rows).to_numpy())
    tables = json.loads(model.tables(frame(rows.x)))
    return _predictor(model, rows, frame, len(tables["tables"]) + len(tables.get("factored", [])))
