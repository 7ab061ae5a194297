"""The tables, read as a person would read them, give the model's scores."""

import numpy as np
import pandas as pd
import pytest

from randplantfor import prune_components, rpf, to_tables


def holds(table, name, values):
    """Mark, for each row of the data, the table's rows whose band of one predictor holds it."""
    if f"{name}_levels" in table:
        values = [None if pd.isna(value) else value for value in values]
        return np.array(
            [[value in levels for levels in table[f"{name}_levels"]] for value in values]
        )
    lower, upper = table[f"{name}_lower"], table[f"{name}_upper"]
    has_values = table.index.get_level_values(name) != "missing"
    return np.array(
        [
            table[f"{name}_missing"]
            if pd.isna(value)
            else has_values & ~(value < lower) & (~(value >= upper) | (lower == lower.max()))
            for value in values
        ]
    )


def test_the_tables_add_up_to_the_scores(model, data):
    data = data[:25]
    tables, x = to_tables(model), model.predict_components(data).x
    assert list(tables) == ["(Intercept)", *model.beta.index]
    total = tables.pop("(Intercept)").filter(regex="^value").to_numpy().repeat(len(data), 0)
    for table in tables.values():
        assert table.index.is_unique
        found = np.logical_and.reduce([holds(table, name, x[name]) for name in table.index.names])
        assert (found.sum(axis=1) == 1).all()
        total += table.filter(regex="^value").to_numpy()[found.argmax(axis=1)]
    kind = "numeric" if model.params.loss == "L2" else "link"
    scores = model.predict(data, kind, offset=model.design.offset and 0)
    np.testing.assert_allclose(total, scores, rtol=0, atol=1e-12)


def test_bands_in_words():
    age, region = np.arange(400) % 100, np.array(["n", "s", "w", None])[np.arange(400) // 100]
    data = pd.DataFrame({"age": np.where(age < 10, np.nan, age), "region": region})
    y = 4.0 * (age < 10) + (age >= 25) + (age >= 60) + 3 * np.isin(region, ["n", "w"])
    tables = to_tables(rpf(data, y, max_interaction=1, n_families=20, seed=1).simplify(4))
    assert list(tables["age"].index) == ["missing", "< 25", "25 to < 60", "≥ 60"]
    assert tables["age"]["value"].diff()[1:].tolist() == pytest.approx([-4, 1, 1], abs=0.05)
    assert "ratio" not in tables["age"]
    assert any("(missing)" in words for words in tables["region"].index)


def test_ratios_multiply_under_a_log_link(fitted):
    for table in to_tables(fitted("poisson")).values():
        np.testing.assert_allclose(table["ratio"], np.exp(table["value"]))


def test_a_class_cannot_overwrite_the_limits_of_a_band():
    x = pd.DataFrame({"value": np.arange(90.0)})
    y = pd.qcut(x.value, 3, labels=["lower", "middle", "upper"])
    forest = rpf(x, y, n_families=4, n_splits=4, prune=False, seed=1)
    with pytest.raises(ValueError, match="both name the column value_lower"):
        to_tables(prune_components(forest, rule="D", tau=0))
