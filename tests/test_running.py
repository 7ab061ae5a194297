import _thread
import signal
import sys
import threading
from types import SimpleNamespace

import joblib
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from datasets import make_data, mixed
from randplantfor import RRandom, rpf


@pytest.mark.parametrize("nthreads", [1, 3])
def test_ctrl_c_ends_a_fit_that_would_take_hours(nthreads, request):
    # A process that was started in the background ignores the signal.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    data = make_data(RRandom(1), 5000)
    rpf("y ~ .", data, n_families=1, n_splits=1, prune=False)
    # The timer fires only if the fit has released the GIL.
    threading.Timer(0.3, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        rpf("y ~ .", data, n_families=1000, n_splits=10**7, nthreads=nthreads, prune=False)


def test_the_progress_bar_is_off_without_a_terminal_and_can_be_switched_on(capsys, monkeypatch):
    settings = {"n_families": 10, "seed": 1}
    quiet = rpf("y ~ .", mixed(), **settings)
    assert capsys.readouterr().err == ""
    monkeypatch.setattr("randplantfor.running._REDRAW_SECONDS", 0)
    shown = rpf("y ~ .", mixed(), progress=True, **settings)
    text = capsys.readouterr().err
    assert all(word in text for word in ("Growing 10 families", "RMSE", "Purifying", "Pruning"))
    assert shown.predict(mixed()).equals(quiet.predict(mixed()))


def test_a_fit_leaves_the_blas_threads_as_they_were():
    with threadpool_limits(2, "blas"):
        before = threadpool_info()
        rpf("y ~ .", mixed(), n_families=10, n_splits=5)
        assert threadpool_info() == before


@pytest.mark.parametrize("progress", [None, True])
@pytest.mark.parametrize("stream", [None, SimpleNamespace(write=len, flush=int)])
def test_any_object_may_stand_in_for_stderr(monkeypatch, stream, progress):
    settings = {"n_families": 10, "n_splits": 5, "seed": 1}
    expected = rpf("y ~ .", mixed(), **settings).predict(mixed())
    monkeypatch.setattr(sys, "stderr", stream)
    assert rpf("y ~ .", mixed(), progress=progress, **settings).predict(mixed()).equals(expected)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_tuning_runs_on_a_backend_that_returns_all_results_at_once():
    settings = {"n_families": 10, "seed": 1, "tune": True}
    expected = rpf("y ~ .", mixed(), **settings).predict(mixed())
    with joblib.parallel_config("multiprocessing", n_jobs=2):
        assert rpf("y ~ .", mixed(), **settings).predict(mixed()).equals(expected)
