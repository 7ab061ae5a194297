"""Other intervals for the cases of the study of bands. Each gives `{name: (lower, upper)}`."""

import numpy as np
from scipy.interpolate import BSpline
from scipy.stats import norm

from band_cases import CONTRASTS, EFFECTS, GRID, PAIR, PAIR_GRID, STEP_AT

LEVEL = 0.9
_KNOTS = np.r_[[-1] * 4, -1 / 3, 1 / 3, [1] * 4]


def _around(value, error):
    reach = norm.ppf((1 + LEVEL) / 2) * error
    return value - reach, value + reach


def ebm(case, x, y, more, seed):
    """Take the spread of a default EBM's bags as a standard error. It is told of a true pair."""
    from interpret import glassbox

    settings = {"interactions": [PAIR] if case.has_pair else 0, "n_jobs": 1, "random_state": seed}
    if case.loss == "logit":
        model = glassbox.ExplainableBoostingClassifier(**settings)
    else:
        objective = "rmse" if case.loss == "L2" else f"{case.loss}_deviance"
        model = glassbox.ExplainableBoostingRegressor(objective=objective, **settings)
    model.fit(x, y, sample_weight=more.get("weights"), init_score=more.get("offset"))
    found = {}
    for term, columns in enumerate(model.term_features_):
        names, bags = [x.columns[k] for k in columns], model.bagged_scores_[term]
        if names[0] in CONTRASTS:
            bags = bags[:, [2]] - bags[:, [1]]
            found[names[0]] = _around(bags.mean(axis=0), bags.std(axis=0))
            continue
        grid = GRID if len(columns) == 1 else PAIR_GRID
        edges = [model.bins_[k][min(len(columns), len(model.bins_[k])) - 1] for k in columns]
        cells = np.ix_(*(1 + np.searchsorted(cuts, grid, "right") for cuts in edges))
        value, error = model.term_scores_[term], model.standard_deviations_[term]
        found[":".join(names)] = _around(value[cells].ravel(), error[cells].ravel())
    return found


def spline(case, x, y, more, seed):
    """Fit cubic splines with sandwich errors, told where the step is and the form of the pair."""
    import statsmodels.api as sm

    def terms(name, values):
        columns = BSpline.design_matrix(values, _KNOTS, 3).toarray()[:, 1:]
        return np.column_stack([columns, *[values > STEP_AT] * (name == "stepped")])

    blocks = {name: terms(name, x[name].to_numpy()) for name in EFFECTS}
    blocks |= {name: x[[name]].to_numpy() for name in CONTRASTS}
    product = x[list(PAIR)].prod(axis=1).to_numpy()
    blocks |= {":".join(PAIR): product[:, None]} if case.has_pair else {}
    matrix = np.column_stack([*blocks.values(), np.ones(len(x))])
    family = {
        "L2": sm.families.Gaussian(),
        "logit": sm.families.Binomial(),
        "poisson": sm.families.Poisson(),
        "gamma": sm.families.Gamma(sm.families.links.Log()),
    }[case.loss]
    fit = sm.GLM(1.0 * y, matrix, family, more.get("offset"), var_weights=more.get("weights")).fit(
        cov_type="cluster", cov_kwds={"groups": more.get("groups", np.arange(len(x)))}
    )
    owners = np.repeat(list(blocks), [block.shape[1] for block in blocks.values()])
    found, everywhere = {}, np.linspace(-0.999, 0.999, 1000)
    for name in blocks:
        if name in EFFECTS:
            rows = terms(name, GRID) - terms(name, everywhere).mean(axis=0)
        elif name in CONTRASTS:
            rows = np.ones((1, 1))
        else:
            rows = np.outer(PAIR_GRID, PAIR_GRID).reshape(-1, 1) + product.mean()
        loads = np.zeros((len(rows), matrix.shape[1]))
        loads[:, np.flatnonzero(owners == name)] = rows
        if case.has_pair and name in PAIR:
            loads[:, -2] = -product.mean()
        error = np.sqrt((loads @ fit.cov_params() * loads).sum(axis=1))
        found[name] = _around(loads @ fit.params, error)
    return found
