"""What is drawn is what the model predicts."""

import math
import re
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import LineCollection, QuadMesh
from matplotlib.colors import to_hex
from matplotlib.text import Text
from numpy.testing import assert_allclose

from datasets import make_data, mixed
from randplantfor import (
    RRandom,
    load,
    plot,
    prune_components,
    rpf,
    rpf_boxes,
    stability,
    uncertainty,
)
from randplantfor.plots.diagram import Node, replay

SMALL = {"n_families": 10, "seed": 1, "nthreads": 1, "prune": False}


@pytest.fixture(scope="module")
def gappy():
    data = mixed(200, missing=True)
    forest = rpf("y ~ .", data, n_splits=60, **SMALL)
    return forest, prune_components(forest, tau=0, rule="D", max_panels=4), data


def ticks(axis):
    axis.figure.figure.draw_without_rendering()
    return {label.get_text(): label.get_position() for label in axis.get_ticklabels()}


def colour_at(ax, x, y, zorder=1):
    for mesh in (
        part for part in ax.collections if isinstance(part, QuadMesh) and part.zorder == zorder
    ):
        corners = mesh.get_coordinates()
        across, up = corners[0, :, 0], corners[:, 0, 1]
        if across[0] <= x <= across[-1] and up[0] <= y <= up[-1]:
            return mesh.get_array()[
                up[1:-1].searchsorted(y, "right"), across[1:-1].searchsorted(x, "right")
            ]
    raise AssertionError(f"Nothing is drawn at {x}, {y}.")


def test_a_curve_has_every_step_and_the_missing_value(gappy):
    _, model, data = gappy
    ax = plot(model, "x2").axes[0]
    x, y = ax.lines[0].get_data()
    truth, known = model.predict_components(data).m["x2"], data.x2.notna()
    assert_allclose(y[x[:-3:2].searchsorted(data.x2[known], "right") * 2 - 2], truth[known])
    assert x[-2] < ticks(ax.xaxis)["missing"][0] < x[-1]
    assert_allclose(truth[~known], y[-1])


def test_the_last_step_of_a_table_has_a_width(gappy):
    table = gappy[1].effect("x1", resolution=10)
    ax = plot(table).axes[0]
    x, y = ax.lines[0].get_data()
    assert (x[-2], y[-1]) == (table.index[-1], table["value"].iloc[-1])
    assert (x[-1] - x[-2]) / np.ptp(ax.get_xlim()) == pytest.approx(1 / 11)


def test_a_curve_on_a_page_has_ticks_on_both_sides_of_zero():
    x = pd.DataFrame({"a": np.linspace(0, 1, 400)})
    forest = rpf(x, 260_000 * (x.a > 0.72) + x.a, n_splits=3, **SMALL)
    places = plot(prune_components(forest, tau=0, rule="D")).axes[0].get_yticks()
    assert places.min() < 0 < places.max()


def test_bars_stand_over_their_levels(gappy):
    _, model, data = gappy
    ax = plot(model, "group").axes[0]
    truth = model.predict_components(data).m["group"].groupby(data.group.fillna("missing")).first()
    heights = [path.vertices[2, 1] for path in ax.collections[-1].get_paths()]
    assert list(ticks(ax.xaxis)) == ["a", "b", "c", "d", "missing"]
    assert_allclose(heights, truth)


def test_a_heat_map_is_centred_and_right_at_every_row(gappy):
    _, model, data = gappy
    ax = plot(model, "x2:x1", data=data).axes[0]
    across = data.x2.fillna(ticks(ax.xaxis)["missing"][0])
    drawn = [colour_at(ax, x, y) for x, y in zip(across, data.x1, strict=True)]
    assert_allclose(drawn, model.predict_components(data).m["x1:x2"], atol=1e-12)
    assert ax.collections[0].norm.vmin == -ax.collections[0].norm.vmax


def test_the_panels_are_those_that_predict():
    data = make_data(RRandom(1), 400).round(1).drop(columns=["x1", "x5"])
    model = prune_components(rpf("y ~ .", data, n_splits=80, **SMALL), tau=0.01, rule="D")
    form = model.display.coarse["x2:x3:x4"]
    [(name, cuts)] = form.cuts.items()
    *axes, _ = plot(model, "x2:x3:x4").axes
    assert len(axes) == form.cells
    numbers = re.findall(r"-?[\d.]+", axes[1].get_title().replace(name, "").replace("−", "-"))
    assert_allclose([float(number) for number in numbers], cuts[:2])
    others = data[[part for part in form.S if part != name]].to_numpy()
    panels = cuts.searchsorted(data[name], "right")
    drawn = [colour_at(axes[panel], *row) for panel, row in zip(panels, others, strict=True)]
    assert_allclose(drawn, model.predict_components(data).m["x2:x3:x4"], atol=1e-12)
    slices = prune_components(rpf("y ~ .", data, n_splits=80, **SMALL), max_panels=math.inf, tau=0)
    assert plot(slices, "x2:x3:x4").axes[0].get_title().startswith("at x")


def test_a_skewed_predictor_fills_its_axis_without_the_rows():
    rng = RRandom(1)
    x = pd.DataFrame({"size": np.exp(rng.rnorm(2000, 5, 1.5)), "z": rng.runif(2000)})
    forest = rpf(x, np.log(x["size"]) * x.z, n_splits=300, **SMALL)
    ax = plot(prune_components(forest, tau=0, rule="D"), "size:z").axes[0]
    points = np.c_[x["size"].quantile([0.1, 0.9]), [0, 0]]
    low, high = (ax.transData - ax.transAxes).transform(points)[:, 0]
    assert high - low > 0.25
    assert ax.collections[0].get_array().shape[1] <= 400


def test_the_page_starts_with_the_largest_and_counts_the_rest(gappy):
    _, model, _ = gappy
    texts = [
        text.get_text() for text in plot(model, top=2).findobj(lambda a: hasattr(a, "get_text"))
    ]
    order = model.components.sort_values("model_share", ascending=False).component
    assert [text.split()[0] for text in texts if "   " in text] == list(order[:2])
    assert f"{len(model.beta) - 2} smaller components" in " ".join(" ".join(texts).split())


def test_bands_are_the_spread_of_the_refits(gappy):
    _, model, data = gappy
    spread = stability(model, data, n_refits=3, seed=1)
    ax = plot(model, "group", bands=spread).axes[0]
    ends = np.array(ax.collections[-1].get_segments())[..., 1]
    assert_allclose(ends, spread.effects["group"][["lower", "upper"]])
    ax = plot(model, "x1", bands=spread).axes[0]
    heights = ax.collections[-1].get_paths()[0].vertices[:, 1]
    assert set(heights) == set(spread.effects["x1"][["lower", "upper"]].to_numpy().ravel())
    assert "not a confidence interval" in ax.texts[0].get_text().replace("\n", " ")


@pytest.mark.parametrize("delete_leaves", [True, False])
def test_the_replayed_history_has_the_forests_leaves(delete_leaves):
    forest = rpf("y ~ .", mixed(), n_splits=40, delete_leaves=delete_leaves, **SMALL)
    nodes = [Node({}, np.zeros(1))]
    list(replay(forest.family(2).grown, nodes[0]))
    for node in nodes:
        nodes += [half for _, *halves in node.forks for half in halves]
    values = [node.value[0] for node in nodes if node.is_leaf]
    assert_allclose(sorted(values), sorted(rpf_boxes(forest, 2).value))
    ax = plot(forest, family=2, max_interaction=3, top=math.inf).axes[0]
    assert len(ax.patches) == len(nodes)
    assert len({(box.get_x(), round(box.get_y(), 1)) for box in ax.patches}) == len(nodes)


def test_the_outcomes_level_does_not_hide_the_other_trees():
    data = mixed(200).assign(y=lambda d: d.y + 1000)
    forest = rpf("y ~ .", data, n_splits=12, max_interaction=1, **SMALL)
    ax = plot(forest).axes[0]
    assert "overall level" in " ".join(ax.texts[-1].get_text().split())
    assert len({to_hex(box.get_facecolor()) for box in ax.patches}) > 6
    spans = sorted(np.ptp(ax.get_ylim()) for ax in plot(forest, type="boxes").axes)
    assert spans[-2] < 100 < 1000 < spans[-1]


def test_boxes_are_the_leaves_and_then_the_components(gappy):
    family = gappy[0].family(1)
    leaves = rpf_boxes(family).query("tree == 'x1'")
    bars = plot(family, type="boxes", trees=["x1"]).axes[0].collections[-1].get_paths()
    assert_allclose([bar.vertices[2, 1] for bar in bars], leaves.value)
    assert_allclose([bar.vertices[0, 0] for bar in bars], leaves.x1_lower)
    bars = plot(family.purify(), type="boxes", trees=["x1"]).axes[0].collections[-1].get_paths()
    assert_allclose([bar.vertices[2, 1] for bar in bars], family.effect("x1")["value"])


def test_a_forest_of_leaves_alone_offers_the_boxes(gappy):
    empty = np.zeros(0, int)
    bare = [replace(part, edges=np.zeros(0), counts=empty) for part in gappy[0].marginals]
    forest = replace(gappy[0].record, grown=gappy[0].leaves, training=None, marginals=tuple(bare))
    with pytest.raises(ValueError, match='type="boxes"'):
        plot(forest)
    axes = {ax.get_xlabel(): ax for ax in plot(forest, type="boxes").axes}
    assert set(ticks(axes["group"].xaxis)) == {"a", "b", "c", "d", "missing"}
    assert axes["x1"].get_xlim() == pytest.approx(gappy[2].x1.agg(["min", "max"]), abs=0.1)


@pytest.fixture(scope="module")
def diagonal(tmp_path_factory):
    """A loaded model of rows along a diagonal, with a level of three wild rows."""
    rng = np.random.default_rng(1)
    data = pd.DataFrame({"a": rng.random(2000), "g": rng.choice(list("pq"), 2000)})
    data["b"] = data.a + rng.uniform(-0.15, 0.15, 2000)
    data.loc[:2, "g"] = "rare"
    data["y"] = np.sin(9 * data.a) * data.b + (data.g == "p") + 30 * (data.g == "rare")
    forest = rpf("y ~ .", data, n_splits=150, engine="r", max_interaction=2, **SMALL)
    path = tmp_path_factory.mktemp("models") / "m.rpf"
    prune_components(forest, tau=0, rule="D").save(path)
    return load(path), data


def test_a_map_fades_where_there_were_no_rows_without_being_given_them(diagonal):
    ax = plot(diagonal[0], "a:b").axes[0]
    assert colour_at(ax, 0.5, 0.5, zorder=1.5)[3] == 0
    assert colour_at(ax, 0.1, 0.9, zorder=1.5)[3] > 0.9


def test_a_handful_of_rows_sets_no_scale(diagonal):
    ax = plot(diagonal[0], "g").axes[0]
    assert diagonal[0].effect("g")["value"]["rare"] > 10 > 1.5 > ax.get_ylim()[1]
    assert list(ax.collections[-1].get_alpha() < 0.5) == [False, False, True]


def test_a_handful_of_rows_gets_no_map(diagonal):
    data = diagonal[1].assign(y=lambda d: d.a * d.b * d.g.map({"p": 1, "q": -1, "rare": 40}))
    forest = rpf("y ~ .", data, n_splits=150, engine="r", **SMALL)
    figure = plot(prune_components(forest, tau=0, rule="D"), "a:b:g")
    assert [ax.get_title() for ax in figure.axes[:-1]] == ["g = p", "g = q"]
    assert "Left out: 1 panel" in " ".join(figure.texts[1].get_text().split())


def test_merged_predictors_are_drawn_as_their_sum(gappy):
    _, model, data = gappy
    data, merge = data.dropna(), {"place": ["x1", "x2"]}
    ax = plot(model, "place", merge=merge).axes[0]
    truth = model.predict_components(data, predictors=["x1", "x2"]).m.sum(axis=1)
    assert_allclose([colour_at(ax, *row) for row in data[["x1", "x2"]].to_numpy()], truth)
    page = plot(model, merge=merge, top=4)
    titles = [text.get_text().split()[0] for text in page.findobj(Text) if "   " in text.get_text()]
    assert "place" in titles
    assert not any("x1" in title for title in titles)


def test_one_hot_columns_are_drawn_as_a_factor():
    data = mixed(300)
    x = pd.get_dummies(data[["x1", "group"]], drop_first=True)
    forest = rpf(x, data.y, n_splits=40, **SMALL)
    merge = {"group": ["group_b", "group_c", "group_d"]}
    ax = plot(forest, "group", merge=merge).axes[0]
    assert list(ticks(ax.xaxis)) == [*merge["group"], "(none)"]
    parts = forest.predict_components(x, predictors=merge["group"]).m.sum(axis=1)
    heights = [path.vertices[2, 1] for path in ax.collections[-1].get_paths()]
    assert_allclose(heights, parts.groupby(data.group).first()[list("bcda")], atol=1e-12)


def test_ratios_are_drawn_on_an_axis_that_is_labelled_with_them():
    model = prune_components(
        rpf("y ~ .", mixed(300, classes=2), n_splits=20, **SMALL), tau=0, rule="D"
    )
    ax = plot(model, "group", reference="b").axes[0]
    heights = [path.vertices[2, 1] for path in ax.collections[1].get_paths()]
    assert_allclose(np.exp(heights), model.effect("group", reference="b")["ratio"])
    assert ax.get_ylabel() == "odds ratio"
    for label, (_, place) in ticks(ax.yaxis).items():
        assert float(label) == pytest.approx(np.exp(place))


def test_size_and_colours_can_be_set(diagonal):
    model = diagonal[0]
    for name in (None, "g", "a:b"):
        assert plot(model, name, size=(7, 9.5)).get_size_inches() == pytest.approx([7, 9.5])
    bars = plot(model, "g", colours=["teal", "orange"]).axes[0].collections[-1]
    assert {to_hex(colour) for colour in bars.get_facecolors()} == {"#008080", "#ffa500"}
    assert plot(model, "a:b", colours="PuOr").axes[0].collections[0].cmap.name == "PuOr"
    with pytest.raises(ValueError, match="Draw fewer with top="):
        plot(model, size=(4, 4))


def test_a_split_names_the_levels_of_its_familys_own_order():
    rng = np.random.default_rng(1)
    x = pd.DataFrame({"g": rng.choice(list("abcdef"), 600)})
    forest = rpf(x, rng.normal(size=600), engine="fast", n_splits=1, **SMALL)
    for family in range(1, 7):
        words = [text.get_text() for text in plot(forest, family=family).axes[0].texts]
        sides = {frozenset(re.findall("[a-f]", text)) for text in words if text.startswith("g ")}
        predicted = forest.family(family).predict(x)[".pred"]
        assert sides == set(x.g.groupby(predicted).agg(frozenset))


def test_small_main_effects_get_a_finer_scale_and_the_size_path_its_ring():
    rng = np.random.default_rng(1)
    x = pd.DataFrame(rng.random((2000, 3)), columns=["large", "small", "tiny"])
    model = rpf(
        x, x @ [20, 2, 1] + rng.normal(0, 0.1, 2000), engine="fast", max_interaction=1, seed=1
    )
    large, small, tiny = (ax.get_ylim() for ax in plot(model).axes)
    assert small == tiny
    assert np.ptp(large) > 8 * np.ptp(small)
    assert len({ax.get_ylim() for ax in plot(model, common_scale=True).axes}) == 1
    ring = plot(model, type="size").axes[0].collections[-1].get_offsets()[0]
    assert list(ring) == [3, model.size_path.error[model.size_path.chosen].item()]


@pytest.fixture(scope="module")
def with_bands():
    rng = np.random.default_rng(1)
    x = pd.DataFrame(rng.uniform(-1, 1, (3000, 2)), columns=["a", "b"])
    x["g"] = rng.choice(list("pqr"), 3000)
    y = rng.poisson(np.exp(1 + x.a * x.b + 0.5 * (x.g == "q")))
    model = rpf(x, y, loss="poisson", max_interaction=2, seed=1, nthreads=1)
    return model, uncertainty(model, x, y, seed=1, nthreads=1)


def test_intervals_are_drawn_as_they_are_tabulated(with_bands):
    model, bands = with_bands
    ratios = bands.contrast("g", "r")
    for figure, ends in [
        (plot(model, "g", bands=bands), bands.effect("g")),
        (plot(model, "g", bands=bands, reference="r"), np.log(ratios)),
        (plot(ratios), np.log(ratios)),
    ]:
        [lines] = [c for c in figure.axes[0].collections if isinstance(c, LineCollection)]
        assert_allclose(
            np.array(lines.get_segments())[..., 1], ends[["lower", "upper"]], atol=1e-12
        )


def test_dots_mark_where_an_interaction_is_distinguishable_from_zero(with_bands):
    model, bands = with_bands
    a, b = plot(model, "a:b", bands=bands).axes[0].collections[-1].get_offsets().T
    assert {*zip(a > 0, b > 0, strict=True)} == {*product([False, True], repeat=2)}
    assert np.mean(abs(a * b) < 0.03) < 0.03


def test_a_pages_labels_stay_within_their_areas(gappy):
    figure = plot(gappy[1], top=6, size=7.5)
    figure.draw_without_rendering()
    for ax in figure.axes:
        labels, area = ax.get_tightbbox(for_layout_only=True), ax.figure.bbox
        assert area.contains(*labels.min)
        assert area.contains(*labels.max)
