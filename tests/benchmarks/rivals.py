"""The other learners, on one thread. Each takes `suite.Rows` and returns how to predict."""

import numpy as np

_ROUNDS, _RATE, _PATIENCE = 10_000, 0.05, 50


def _coded(rows):
    return rows.y.cat.codes if rows.is_class else rows.y


def _predictor(model, rows, prepared=lambda x: x):
    method = model.predict_proba if rows.is_class else model.predict
    return lambda new: method(prepared(new.x))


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

    places = np.arange(len(rows.y))
    inner, held = map(rows.take, np.split(places, [int(0.8 * len(places))]))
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


def catboost(rows):
    """Fit CatBoost with its defaults."""
    import catboost as cb

    factors = list(rows.x.select_dtypes("category"))

    def as_text(x):
        return x.assign(**{name: x[name].astype(object).map(str) for name in factors})

    kind = cb.CatBoostClassifier if rows.is_class else cb.CatBoostRegressor
    model = kind(thread_count=1, verbose=False, allow_writing_files=False, cat_features=factors)
    return _predictor(model.fit(as_text(rows.x), _coded(rows)), rows, as_text)
