"""Every kind of plot, for every kind of model and predictor."""

import io
import re
import subprocess
import sys
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.text import Text

import randplantfor as rp
from datasets import mixed
from randplantfor import plot, prune_components, rpf

SMALL = {"n_families": 10, "seed": 1, "nthreads": 1, "prune": False}
ODD = "<i>$\\no_{math$"


def texts(figure):
    """Draw a figure, and return what is written on it."""
    figure.savefig(io.BytesIO(), format="raw", dpi=30)
    found = [text for text in figure.findobj(Text) if text.get_visible()]
    return " ".join(" ".join(text.get_text() for text in found).split())


@pytest.fixture(scope="module", params=[0, 2, 3])
def fitted(request):
    data = mixed(120, classes=request.param, missing=True).replace({"group": {"a": ODD}})
    data = data.rename(columns={"x1": ODD})
    y = data.pop("y").rename(ODD)
    y = y.cat.rename_categories({"v": ODD}) if request.param else y
    forest = rpf(data, y, n_splits=30, oob_path=True, **SMALL)
    return prune_components(forest, tau=[0, 1e-3], max_panels=2, keep_forest=True), data


PLOTS = {
    "effects": lambda m, d: plot(m, top=3),
    "component": lambda m, d: m.plot(ODD, data=d),
    "of a forest": lambda m, d: plot(m.fit, f"{ODD}:x2"),
    "tree": lambda m, d: plot(m.fit, top=10),
    "boxes": lambda m, d: plot(m, type="boxes", trees=[ODD]),
    "importance": lambda m, d: plot(m, type="importance"),
    "effect": lambda m, d: plot(m.effect("group")),
    "waterfall": lambda m, d: plot(rp.explain(m, d.head(1))),
    "force": lambda m, d: plot(rp.explain(m, d.head(1)), type="force"),
    "decomposition": lambda m, d: plot(rp.explain(m, d.head(1)), type="decomposition"),
    "diagnosis": lambda m, d: plot(rp.diagnose(m)),
    "by predictor": lambda m, d: plot(rp.diagnose(m).by_predictor),
    "shap": lambda m, d: plot(rp.shap_values(m), data=d),
    "dependence": lambda m, d: plot(rp.partial_dependence(m, ["group", "x2"])),
    "dependence map": lambda m, d: plot(rp.partial_dependence(m, [ODD, "x2"], resolution=9)),
    "ice": lambda m, d: plot(rp.ice(m, "x2", by="group", centre=True), top=5),
    "ice by number": lambda m, d: plot(rp.ice(m, "flag", by=ODD), top=5),
    "ale": lambda m, d: plot(rp.ale(m, ODD)),
    "h": lambda m, d: plot(rp.interaction_strength(m)),
    "permutation": lambda m, d: plot(rp.permutation_importance(m, conditional=True, seed=1)),
    "stability": lambda m, d: plot(rp.stability(m, n_refits=2, seed=1)),
}


@pytest.mark.filterwarnings(
    "ignore:.*separate the classes", "ignore:.*conditioning", "error::FutureWarning"
)
@pytest.mark.parametrize("kind", PLOTS)
def test_every_plot_writes_users_text_as_it_is(fitted, kind):
    assert ODD in texts(PLOTS[kind](*fitted))


def test_the_choices_of_a_fit_are_ringed():
    control = rp.tune_control(search=[4, 5], min_leaf_rows=[1, 5], neighbours=False)
    model = rpf("y ~ .", mixed(80), n_families=10, tune=control, seed=1, nthreads=1)

    def ring(type):
        return plot(model, type=type).axes[0].collections[-1].get_offsets()[0]

    table = model.display.first.oob
    assert ring("oob_path")[0] == model.params.n_splits
    assert ring("pruning")[1] == pytest.approx(table.oob_rmse[table.one_se].item())
    assert ring("tuning")[1] == model.tune.search.oob_rmse.min()


def test_a_waterfall_ends_at_the_prediction(fitted):
    model, data = fitted
    figure = plot(rp.explain(model, data.head(1)), top=2)
    ends = [ax.patches[-1].get_x() + ax.patches[-1].get_width() for ax in figure.axes]
    assert ends == pytest.approx(model.predict(data, "numeric").iloc[0].tolist())


def test_long_labels_of_a_force_plot_stay_in_its_panel():
    names = [f"a predictor with a long name, {k}" for k in "abc"]
    x = pd.DataFrame(np.random.default_rng(1).random((200, 3)), columns=names)
    forest = rpf(x, x @ [1, -1, 1], n_splits=40, **SMALL)
    figure = plot(rp.explain(forest, x.head(1)), type="force")
    figure.draw_without_rendering()
    [ax] = figure.axes
    for box in (text.get_window_extent() for text in ax.texts[:-1]):
        assert ax.bbox.x0 <= box.x0 < box.x1 <= ax.bbox.x1


def test_a_lone_main_effect_is_not_listed_under_its_predictor():
    data = mixed(80)[["x1", "x2", "y"]]
    forest = rpf("y ~ .", data, n_splits=20, max_interaction=1, **SMALL)
    [ax] = plot(rp.explain(forest, data.head(1)), type="decomposition").axes
    assert sorted(label.get_text()[:4] for label in ax.get_yticklabels()) == ["x1 =", "x2 ="]


def test_what_is_left_out_is_counted(fitted):
    model, _ = fitted
    shares = rp.importance(model)
    assert "1 other" in [
        label.get_text() for label in plot(shares, top=len(shares) - 1).axes[0].get_yticklabels()
    ]
    n_left = len(model.design.names) - 2
    assert f"Not drawn: {n_left} others" in texts(plot(rp.shap_values(model), top=2))


COLUMNS = {
    "date": (pd.date_range("2020-01-01", periods=60, freq="30D"), "2022"),
    "time": (pd.date_range("2020-01-01 08:00", periods=60, freq="10min", tz="Asia/Tokyo"), "12:00"),
    "instant": (pd.date_range("2020-01-01", periods=60, freq="ns"), "seconds from 2020"),
    "duration": (pd.to_timedelta(np.arange(60), "h"), "hours"),
    "huge": (2**60 + np.arange(60), f"from {2**60}"),
    "infinite": (np.r_[[-np.inf] * 9, np.arange(42), [np.inf] * 9], "−∞"),
    "only infinite": (np.repeat([-np.inf, np.inf], 30), "−∞"),
    "boolean": (np.arange(60) > 25, "True"),
    "dates as levels": (pd.to_datetime(np.repeat(["2020-01-01", "2021-06-01"], 30)), "2021-06-01"),
}


@pytest.mark.parametrize("kind", COLUMNS)
@pytest.mark.parametrize("gaps", [False, True])
def test_axes_speak_the_language_of_the_column(kind, gaps):
    values, expected = COLUMNS[kind]
    x = pd.DataFrame({"v": values, "z": np.arange(60) * 7 % 60 / 2})
    if gaps:
        x["v"] = x.v.astype({"huge": "Int64", "boolean": "boolean"}.get(kind, x.v.dtype))
        x["v"] = x.v.mask(x.index % 10 == 5)
    forest = rpf(x, x.index * x.z, n_splits=40, **SMALL)
    model = prune_components(forest, tau=0, rule="D")
    for figure in (plot(model, "v"), plot(forest, "v:z"), plot(model.effect("v"))):
        written = texts(figure)
        assert expected in written
        assert ("missing" in written) == gaps
    for result in (rp.ice(model, "z", x, by="v"), rp.ale(model, "v", x), forest):
        assert "v" in texts(plot(result)).split()


def test_the_labels_of_many_long_levels_do_not_overlap():
    names = [f"a level with a long name, number {k} of those that there are" for k in range(75)]
    x = pd.DataFrame({"g": np.repeat(names, 10)})
    forest = rpf(x, np.repeat(np.arange(75.0) * 7 % 75, 10), n_splits=100, **SMALL)
    figure = plot(forest, "g")
    figure.draw_without_rendering()
    labels = figure.axes[0].get_xticklabels()
    boxes = [label.get_window_extent() for label in labels]
    assert len({label.get_text() for label in labels}) == 75
    assert all(a.x1 <= b.x0 + 1 and a.y0 >= 0 for a, b in pairwise(boxes))
    heights = [path.vertices[2, 1] for path in figure.axes[0].collections[-1].get_paths()]
    assert heights == sorted(heights)


def test_one_panel_goes_on_the_users_axes(fitted):
    model, data = fitted
    figure, (left, right) = pyplot.subplots(1, 2)
    right.set_title("$x^2$")
    assert plot(model, ODD, ax=left) is figure
    assert pyplot.get_fignums() == [figure.number]
    assert left.lines
    assert right.title.get_parse_math()
    with pytest.raises(ValueError, match="panels, and ax is one"):
        plot(model.fit, f"{ODD}:x2:tied", ax=right, data=data)


def test_a_model_without_components_or_splits():
    data = mixed(40)
    model = prune_components(rpf("y ~ .", data, n_splits=9, **SMALL), tau=0.99, rule="D")
    assert "0 components" in texts(plot(model))
    assert "no components" in texts(plot(model, type="importance"))
    assert "No two predictors" in texts(plot(rp.interaction_strength(model, data)))
    assert "prediction" in texts(plot(rp.explain(model, data.head(1))))
    assert "x1" in texts(plot(rp.ice(model, "x1", data)))
    assert "No components" in model._repr_html_()
    stump = rpf(data[["x1"]] * 0, data.y, n_splits=3, **SMALL)
    assert "root" in texts(plot(stump))
    assert "root's value" in texts(plot(stump, type="boxes"))


def test_a_loaded_model_draws_without_its_rows(fitted, tmp_path):
    fitted[0].save(tmp_path / "model.rpf")
    model = rp.load(tmp_path / "model.rpf")
    assert "Grey bars show where the data are" in texts(plot(model, top=2))
    assert ODD in texts(plot(model, type="importance"))


def test_html_escapes_everything(fitted):
    for model in (fitted[0], fitted[0].fit):
        html = model._repr_html_()
        assert "<i>" not in html
        assert "&lt;i&gt;" in html


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda m: plot(m, "x9"), ValueError, "no predictor 'x9'"),
        (lambda m: plot(m, type="bars"), ValueError, "type must be one of"),
        (lambda m: plot(m, type="tuning"), ValueError, "not tuned"),
        (lambda m: plot(m.fit, type="pruning"), ValueError, "not been pruned"),
        (lambda m: plot(m.fit, 2), TypeError, "family=2"),
        (lambda m: plot(m, tpo=2), TypeError, "Did you mean 'top'"),
        (lambda m: plot(m, class_="none"), ValueError, "class_"),
        (lambda m: plot(m.components), TypeError, "neither"),
        (lambda m: plot(rp.importance(m)[["component"]]), ValueError, "columns .'share'"),
        (lambda m: plot(rp.importance(m).set_index("component")), ValueError, "reset_index"),
        (lambda m: plot(m.effect("group").reset_index()), ValueError, "index must be"),
        (lambda m: plot(rp.shap_values(m).head(0)), ValueError, "no rows"),
    ],
)
def test_errors_name_the_cause_and_open_no_figure(fitted, call, error, message):
    with pytest.raises(error, match=message):
        call(fitted[0])
    assert not pyplot.get_fignums()


def test_only_drawing_loads_matplotlib():
    code = (
        "import sys, randplantfor as rp;"
        "rp.rpf({'x': [1, 2, 3]}, [1, 2, 4], n_families=10, n_splits=2, seed=1)._repr_html_();"
        "print('matplotlib' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_a_notebook_cell_shows_each_picture_once():
    code = """
from IPython.core.interactiveshell import InteractiveShell
from matplotlib import pyplot
import randplantfor as rp

shell, shown = InteractiveShell.instance(), []
shell.enable_gui = lambda gui: None
shell.enable_matplotlib("inline")
shell.display_pub.publish = lambda data, *_, **__: shown.append("image/png" in data)
shell.displayhook.write_format_data = shell.display_pub.publish
model = rp.rpf({"x": [1, 2, 3]}, [1, 2, 4], n_families=2, n_splits=2, prune=False, seed=1)
shell.push({"m": model, "pyplot": pyplot})
for cell in ("m.plot()", "f = m.plot()", "m.plot('x', ax=pyplot.gca())", "m.plot(); m.plot()"):
    shown.clear()
    shell.run_cell(cell).raise_error()
    print("pictures:", sum(shown))
"""
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert re.findall(r"pictures: (\d)", printed) == ["1", "1", "1", "2"]
