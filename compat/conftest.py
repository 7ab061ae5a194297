"""Access to a live R through rpy2. Tests that need one skip without it, unless it is required."""

import importlib

import pytest


def pytest_addoption(parser):
    parser.addoption(
        "--require-r",
        action="store_true",
        help="fail, rather than skip, without rpy2, R or the R package randomPlantedForest",
    )
    parser.addoption(
        "--require-base-r", action="store_true", help="fail, rather than skip, without rpy2 or R"
    )


def _give_up(request, reason, *options):
    if any(request.config.getoption(option, default=False) for option in options):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def r(request):
    """The module `rpy2.robjects`."""
    try:
        return importlib.import_module("rpy2.robjects")
    except Exception as error:  # rpy2 starts R on import, and has many ways to fail at that.
        reason = f"needs R and rpy2: {type(error).__name__}: {error}"
    _give_up(request, reason, "--require-r", "--require-base-r")


@pytest.fixture(scope="session")
def r_package(request, r):
    """The module `rpy2.robjects`, with randomPlantedForest attached."""
    if not r.r("isTRUE(suppressWarnings(suppressMessages(require(randomPlantedForest))))")[0]:
        _give_up(request, "needs the R package randomPlantedForest", "--require-r")
    return r


def pytest_terminal_summary(terminalreporter):
    """Print the number of live cases and their largest differences."""
    reports = terminalreporter.getreports("passed") + terminalreporter.getreports("failed")
    cases = [value for report in reports for key, value in report.user_properties if key == "live"]
    if cases:
        version, r_version, _ = cases[0]
        line = f"{len(cases)} live cases against randomPlantedForest {version} on R {r_version}"
        terminalreporter.write_line(f"{line}. Largest differences:")
        for name in ("predictions", "components", "leaves"):
            largest = max(differences.get(name, 0) for *_, differences in cases)
            terminalreporter.write_line(f"  {name:<12} {largest:.2g}")
