"""What is drawn is what the model predicts."""

import math
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import QuadMesh
from numpy.testing import assert_allclose

from datasets import make_data, mixed
from randplantfor import RRandom, plot, prune_components, rpf, rpf_boxes, stability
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


def colour_at(ax, x, y):
    for mesh in (own for own in ax.collections if isinstance(own, QuadMesh) and own.zorder == 1):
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
    others = data[[own for own in form.S if own != name]].to_numpy()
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
    bare = [replace(own, edges=np.zeros(0), counts=empty) for own in gappy[0].marginals]
    forest = replace(gappy[0].record, grown=gappy[0].leaves, training=None, marginals=tuple(bare))
    with pytest.raises(ValueError, match='type="boxes"'):
        plot(forest)
    axes = {ax.get_xlabel(): ax for ax in plot(forest, type="boxes").axes}
    assert set(ticks(axes["group"].xaxis)) == {"a", "b", "c", "d", "missing"}
    assert axes["x1"].get_xlim() == pytest.approx(gappy[2].x1.agg(["min", "max"]), abs=0.1)
