"""The HTML report."""

import io
from html.parser import HTMLParser

import numpy as np
import pytest
from matplotlib import pyplot

import randplantfor as rp
from datasets import mixed

ODD = '"><script>alert(1)</script>{{ 7 * 7 }}'


class Page(HTMLParser):
    """A report's tags, the addresses in them, its text, and its tables as lists of lines."""

    def __init__(self, *arguments, **options):
        super().__init__()
        self.tags, self.addresses, self.text, self.tables = [], [], "", []
        file = io.BytesIO()
        rp.report(arguments[0], file, *arguments[1:], **options)
        self.content = file.getvalue()
        self.feed(self.content.decode())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]
        if tag == "table":
            self.tables.append([])
        elif tag == "tr":
            self.tables[-1].append([])

    def handle_data(self, data):
        self.text += data
        if self.tags and self.tags[-1] in ("th", "td") and data.strip():
            self.tables[-1][-1].append(data)


def fit(data, **options):
    forest = rp.rpf("y ~ .", data, n_families=10, n_splits=30, prune=False, seed=7, nthreads=1)
    return rp.prune_components(forest, tau=0, rule="D", **options)


@pytest.mark.parametrize("classes", [0, 3])
def test_users_text_stays_text_and_nothing_is_fetched(classes):
    data = mixed(150, classes=classes, missing=True)[["x1", "x2", "group", "y"]]
    data = data.replace({"group": {"a": ODD}}).rename(columns={"x1": ODD})
    page = Page(fit(data.head(100)), data.tail(50), title=ODD, top=7 if classes else 2)
    assert "script" not in page.tags
    assert all(address.startswith(("data:", "#")) for address in page.addresses)
    for words in (ODD, "On 50 new rows", "Seed7", "Fitted on100 rows", "randplantfor"):
        assert words in page.text
    assert not pyplot.get_fignums()


def test_the_tables_hold_the_components():
    model = fit(mixed(200, classes=2)[["group", "flag", "y"]])
    tables = dict(
        zip(rp.importance(model).component, Page(model, ratios=True).tables, strict=False)
    )
    for name in ("group", "flag:group"):
        ratios = model.effect(name, ratios=True)["ratio"]
        expected = ratios.to_frame() if name == "group" else ratios.unstack(0)
        assert [line[0] for line in tables[name][1:]] == list("abcd")
        shown = np.array([line[1:] for line in tables[name][1:]], float)
        assert shown == pytest.approx(expected.to_numpy(), abs=1e-3 * ratios.max())


def test_the_training_rows_that_a_model_holds_do_not_show():
    data = mixed(100)[["x1", "x2", "y"]]
    assert Page(fit(data, keep_forest=True)).content == Page(fit(data)).content


def test_an_error_names_its_cause_and_leaves_no_file(tmp_path):
    model = fit(mixed(60), keep_forest=True)
    with pytest.raises(TypeError, match="pruned model"):
        rp.report(model.fit, tmp_path / "r.html")
    with pytest.raises(ValueError, match="Ratios need"):
        rp.report(model, tmp_path / "r.html", ratios=True)
    assert not list(tmp_path.iterdir())
