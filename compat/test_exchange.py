"""Models that cross between R and Python in .rds files.

The files in rds/ were written by R, which made the predictions in rds/expected.json. Run this file
as a script, with the R package installed, to record them again.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import randplantfor
from randplantfor import read_rds, rpf, write_rds
from randplantfor.io import ModelFileError
from randplantfor.r.live.bridge import installed

FOLDER = Path(__file__).with_name("rds")
TOLERANCE = 1e-12

# The first 60 rows train. The others reach beyond their range.
R_DATA = """
set.seed(1); n <- 80
d <- data.frame(
  x = c(runif(60, 1, 2), runif(20, 0.5, 2.5)), z = rnorm(n), i = sample(5L, n, TRUE),
  f = factor(sample(c("a", "b", "c"), n, TRUE), c("c", "unused", "a", "b")),
  o = ordered(sample(c("low", "high"), n, TRUE), c("low", "high")),
  s = sample(c("u", "\\u00e9", "B"), n, TRUE), b = runif(n) > 0.5, `my var` = runif(n),
  day = as.Date("2020-01-01") + sample(n), hours = as.difftime(sample(n) / 4, units = "hours"),
  time = as.POSIXct("2020-01-01", tz = "UTC") + 1000 * sample(n), check.names = FALSE)
d$y <- d$x * d$z + d$i / 3 + (d$f == "b") + (d$o == "low") + (d$s == "u") + d$b + d$`my var` +
  (rank(d$day) + rank(d$hours) + rank(d$time)) / 60 + 5
d$two <- factor(ifelse(d$y > median(d$y), "no", "yes"), c("yes", "no"))
d$three <- cut(rank(d$y), 3, c("low", "mid", "high"))
train <- d[1:60, ]
grow <- function(..., ntrees = 2, splits = 25) {
  settings <- list(max_interaction = 2, ntrees = ntrees, splits = splits)
  if ("prune" %in% names(formals(getS3method("rpf", "formula")))) settings$prune <- FALSE
  suppressWarnings(do.call(rpf, c(list(...), settings)))
}
"""
STRUCTURES = ("hist", "cur_trees_1", "cur_trees_2", "res_trees")
LOSSES = ("L2", "L1", "logit", "exponential")
RECORDED = {
    "factors": "grow(y ~ f + x + o + z + s, train)",
    "xy": 'grow(train[c("f", "x", "b", "s", "i")], train$y)',
    "terms": "grow(log(y) ~ log(x) + scale(z) + I(x * z^2) + b + I(i > 2) + `my var`, train)",
    "times": "grow(y ~ day + hours + time, train)",
    "two_classes": 'grow(two ~ x + z + s, train, loss = "exponential")',
    "three_classes": 'grow(three ~ x + z + s, train, loss = "logit")',
}
LIVE = {
    **RECORDED,
    "matrix": 'grow(as.matrix(train[c("x", "z")]), train$y)',
    "dot": 'grow(y ~ . - z, train[c("f", "x", "z", "i", "y")])',
    "only_factors": "grow(y ~ f + s, train)",
    "scales": "grow(y ~ scale(x, scale = FALSE) + scale(-i) + scale(z, center = FALSE), train)",
    "first_logical_is_a_term": "grow(y ~ I(z > 0) + x + b, train)",
    "exported": "grow(y ~ x + z, train, export_forest = TRUE)",
    "kept_leaves": "grow(y ~ x + z + i, train, delete_leaves = FALSE)",
    "deterministic": "grow(y ~ x + z, train, deterministic = TRUE, ntrees = 1)",
    "larger": "grow(y ~ x + z + i + f + s, train, ntrees = 20, splits = 60)",
    **{name: f'grow(y ~ x + i + f, train, split_structure = "{name}")' for name in STRUCTURES},
    **{
        f"{outcome}_{loss}": f'grow({outcome} ~ x + z + i + s, train, loss = "{loss}")'
        for outcome in ("two", "three")
        for loss in LOSSES
    },
}


def columns_in(r, code):
    """Fetch an R data frame as lists: text for factors, and plain numbers otherwise."""
    plain = "function(v) if (is.factor(v)) as.character(v) else as.vector(unclass(v))"
    columns = r.r(f"lapply({code}, {plain})")
    return {name: list(values) for name, values in zip(columns.names, columns, strict=True)}


def frame_of(columns):
    d = pd.DataFrame(columns)
    return d.assign(
        f=pd.Categorical(d.f, ["c", "unused", "a", "b"]),
        o=pd.Categorical(d.o, ["low", "high"], ordered=True),
        b=d.b.astype(bool),
        day=pd.to_datetime(d.day, unit="D"),
        hours=pd.to_timedelta(d.hours, unit="h"),
        time=pd.to_datetime(d.time, unit="s", utc=True),
    )


def save_in_r(r, code, path, options="include_data = TRUE"):
    """Fit and save a model in R, and return its predictions."""
    r.globalenv["path"] = str(path)
    r.r(f"set.seed(2); fit <- {code}; saveRDS(rpf_marshal(fit, {options}), path)")
    return columns_in(r, "predict(fit, d)")


def restore_in_r(r, path):
    r.globalenv["path"] = str(path)
    r.r("back <- rpf_unmarshal(readRDS(path))")
    return columns_in(r, "predict(back, d)")


def ordered_in(forest):
    return {"o"}.intersection(forest.design.names)


def difference(found, expected):
    found, expected = pd.DataFrame(found), pd.DataFrame(expected)
    assert list(found) == list(expected)
    # Where every class's score is at most 0, R gives no probabilities and we give equal ones.
    defined = (expected != 0).any(axis=1).to_numpy()
    assert defined.mean() > 0.9
    return np.abs(found.to_numpy() - expected.to_numpy())[defined].max()


@pytest.fixture(scope="module")
def recorded():
    return json.loads((FOLDER / "expected.json").read_text())


@pytest.fixture
def d(r_package):
    r_package.r(R_DATA)
    return frame_of(columns_in(r_package, "d"))


@pytest.mark.parametrize("name", RECORDED)
def test_recorded_forest_predicts_as_in_r(name, recorded, tmp_path):
    data, forest = frame_of(recorded["data"]), read_rds(FOLDER / f"{name}.rds")
    assert difference(forest.predict(data), recorded["predictions"][name]) < TOLERANCE
    forest.save(tmp_path / "forest.rpf")
    write_rds(forest, tmp_path / "forest.rds")
    for again in randplantfor.load(tmp_path / "forest.rpf"), read_rds(tmp_path / "forest.rds"):
        assert again.predict(data).equals(forest.predict(data))


@pytest.mark.parametrize("name", RECORDED)
def test_recorded_rows_are_the_training_rows(name, recorded):
    train, forest = frame_of(recorded["data"])[:60], read_rds(FOLDER / f"{name}.rds")
    y = train.y if name == "xy" else None
    np.testing.assert_allclose(forest.training.x, forest.design.encode(train).x, rtol=1e-15)
    np.testing.assert_allclose(forest.training.y, forest.design.encode_outcome(train, y), 1e-15)
    assert len(randplantfor.prune_components(forest, seed=1, nthreads=1).components) > 0


def test_a_level_without_rows_is_unknown(recorded):
    data = frame_of(recorded["data"]).assign(f="unused")
    with pytest.raises(ValueError, match="'unused'.*never saw"):
        read_rds(FOLDER / "factors.rds").predict(data)


@pytest.mark.parametrize("rows", [True, False])
@pytest.mark.parametrize("name", LIVE)
def test_r_to_python_to_r(r_package, d, name, rows, tmp_path, record_property):
    option = f"include_data = {str(rows).upper()}"
    expected = save_in_r(r_package, LIVE[name], tmp_path / "r.rds", option)
    forest = read_rds(tmp_path / "r.rds")
    write_rds(forest, tmp_path / "python.rds", include_data=rows, ordered=ordered_in(forest))
    there = difference(forest.predict(d), expected)
    back = difference(restore_in_r(r_package, tmp_path / "python.rds"), expected)
    record_property("exchange", (there, back))
    assert max(there, back) < TOLERANCE
    assert (forest.forest is not None) == (name == "exported")
    assert [p.unused_levels for p in forest.design.predictors if p.name == "f"] in (
        [],
        [("unused",)],
    )


@pytest.mark.parametrize(
    ("formula", "settings"),
    [
        ("y ~ f + x + z + s + b + `my var`", {}),
        ("y ~ x + f", {"keep_level_order": True, "interaction_constraints": [["x"], ["f"]]}),
        ("y ~ np.log(x) + scale(z) + I(-x^2 %% 3) + I(i > 2) + round(z, digits = 1) + b + s", {}),
        ("y ~ day + hours + time + as.numeric(time) + I(day / 7) + pmin(x, 1.5) + o", {}),
        (["s", "day", "f", "x"], {}),
        *[(f"{y} ~ x + z + s", {"loss": loss}) for y in ("two", "three") for loss in LOSSES],
    ],
)
def test_python_to_r(r_package, d, formula, settings, tmp_path, record_property):
    data = (formula, d[:60]) if isinstance(formula, str) else (d[formula][:60], d.y[:60])
    forest = rpf(*data, n_families=3, n_splits=40, prune=False, seed=1, nthreads=1, **settings)
    write_rds(forest, tmp_path / "forest.rds", include_data=True, ordered=ordered_in(forest))
    found = difference(forest.predict(d), restore_in_r(r_package, tmp_path / "forest.rds"))
    record_property("exchange", (0, found))
    assert found < TOLERANCE
    assert "Random Planted Forest" in " ".join(r_package.r("capture.output(print(back))"))


AWKWARD = 'it\'s "a" <b>'


@pytest.mark.parametrize("max_bands", [None, 4])
@pytest.mark.parametrize(
    ("formula", "settings"),
    [
        ("y ~ f + x + z + s + b + o + `my var`", {}),
        ("y ~ f + x + z + s + b", {"engine": "fast"}),
        (f"y ~ day + hours + time + log(x) + z + `{AWKWARD}` + f", {"keep_level_order": True}),
        ("two ~ x + z + f", {}),
        ("three ~ x + z + s + f", {}),
        ("three ~ x + z + s", {"loss": "exponential"}),
    ],
)
def test_a_pruned_model_predicts_in_r(r_package, d, formula, settings, max_bands, tmp_path):
    r_package.globalenv["name"] = AWKWARD
    r_package.r(
        "d[[name]] <- d$i; d[seq(3, n, 7), 'f'] <- NA; d[seq(2, n, 5), c('z', 'day')] <- NA"
    )
    d = d.assign(f=d.f.mask(d.index % 7 == 2), **{AWKWARD: d.i})
    d.loc[d.index % 5 == 1, ["z", "day"]] = None
    forest = rpf(formula, d[:60], n_families=10, n_splits=20, prune=False, seed=1, **settings)
    model = randplantfor.prune_components(forest, rule="D", tau=0, nthreads=1)
    model = model if max_bands is None else model.simplify(max_bands)
    write_rds(model, tmp_path / "model.rds", ordered=ordered_in(model))
    # R gets rows that lie on the cuts too. Its newer versions refuse incomplete rows.
    cuts = model.store.cuts[model.design.position("z")]
    d.loc[60:, "z"] = np.resize([0, *cuts[np.isfinite(cuts)]], 20)
    r_package.globalenv["z"] = r_package.FloatVector(d.z[60:])
    r_package.r("d$z[61:80] <- z")
    if installed().is_current:
        d = d.dropna()
        r_package.r("d <- na.omit(d)")
    assert difference(model.predict(d), restore_in_r(r_package, tmp_path / "model.rds")) < TOLERANCE


def test_components_agree_in_both_directions(r_package, d, tmp_path):
    save_in_r(r_package, "grow(y ~ x + z + i + s, train)", tmp_path / "r.rds")
    forest = read_rds(tmp_path / "r.rds")
    write_rds(forest, tmp_path / "python.rds", include_data=True)
    restore_in_r(r_package, tmp_path / "python.rds")
    ours = forest.predict_components(d).m
    for name in ("fit", "back"):
        theirs = columns_in(r_package, f"predict_components(purify({name}, mode = 1), d)$m")
        assert np.abs(pd.DataFrame(theirs)[list(ours)] - ours).to_numpy().max() < 1e-10


def test_a_purified_forest_needs_its_rows(r_package, d, tmp_path):
    code = "purify(grow(y ~ x + z, train), mode = 1)"
    save_in_r(r_package, code, tmp_path / "r.rds")
    assert read_rds(tmp_path / "r.rds").purified_order == 2
    expected = save_in_r(r_package, code, tmp_path / "r.rds", "include_data = FALSE")
    with pytest.warns(UserWarning, match="include_data = TRUE"):
        forest = read_rds(tmp_path / "r.rds")
    assert difference(forest.predict(d), expected) < TOLERANCE


def test_a_wide_formula(r_package, d, tmp_path):
    r_package.r("d <- data.frame(matrix(runif(30 * 1200), 30), y = rnorm(30))")
    expected = save_in_r(r_package, "grow(y ~ ., d)", tmp_path / "r.rds")
    data = pd.DataFrame(columns_in(r_package, "d"))
    assert difference(read_rds(tmp_path / "r.rds").predict(data), expected) < TOLERANCE


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("rpf_marshal(grow(y ~ poly(x, 2), train))", r"poly\(x, 2\).*several columns"),
        ("rpf_marshal(grow(y ~ x + factor(i), train))", r"factor\(i\).*several columns"),
        ("rpf_marshal(grow(y ~ tan(x), train))", r"cannot call tan"),
        ("rpf_marshal(grow(y ~ base::log(x), train))", "function from a package"),
        ("rpf_marshal(grow(y ~ I(scale(x)^2), train))", "centre and scale"),
        ("rpf_marshal(grow(y ~ I(hours * 2), train))", "computes with times"),
        ("rpf_marshal(grow(factor(b) ~ x, train))", "does not record its classes"),
        ('rpf_marshal(grow(three ~ x, subset(train, three != "mid")))', "unused levels"),
        ("grow(y ~ x, train)", r"saveRDS\(rpf_marshal\(fit\)"),
        ("train", "no marshalled model"),
    ],
)
def test_what_needs_r_is_refused(r_package, d, code, message, tmp_path):
    r_package.globalenv["path"] = str(tmp_path / "r.rds")
    r_package.r(f"saveRDS({code}, path)")
    with pytest.raises(ModelFileError, match=message):
        read_rds(tmp_path / "r.rds")


@pytest.mark.parametrize(
    "options", ["compress = FALSE", 'compress = "bzip2"', 'compress = "xz"', "version = 2"]
)
def test_base_r_reads_our_file_and_we_read_its_copy(r, recorded, options, tmp_path):
    data = frame_of(recorded["data"])
    forest = rpf("y ~ log(x) + s", data, n_families=10, n_splits=9, prune=False, nthreads=1)
    write_rds(forest, tmp_path / "forest.rds", include_data=True)
    r.globalenv["path"] = str(tmp_path / "forest.rds")
    r.globalenv["counts"] = r.IntVector(forest.in_bag.ravel().tolist())
    r.r("blob <- readRDS(path); blob$fit_state$inbag <- as.raw(counts)")
    assert list(r.r("c(class(blob), typeof(blob$fit_state$version))")) == [
        "rpf_marshaled",
        "integer",
    ]
    assert tuple(r.r("blob$factor_levels$s")) == forest.factor_levels["s"]
    r.r(f"saveRDS(blob, path, {options})")
    again = read_rds(tmp_path / "forest.rds")
    assert again.predict(data).equals(forest.predict(data))
    assert np.array_equal(again.in_bag, forest.in_bag)


def record():
    import rpy2.robjects as r

    r.r("library(randomPlantedForest)")
    r.r(R_DATA)
    expected = {
        "package": r.r('format(packageVersion("randomPlantedForest"))')[0],
        "r": r.r("format(getRversion())")[0],
        "data": columns_in(r, "d"),
        "predictions": {k: save_in_r(r, code, FOLDER / f"{k}.rds") for k, code in RECORDED.items()},
    }
    (FOLDER / "expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    record()
