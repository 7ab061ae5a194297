"""Runs the safeguards that decide, before growing, whether R's growth suits the data."""

from ...design import Training
from ...messages import listing, warn
from . import copies, factors


def sound_growth(
    training: Training, engine: str, needs_r: list[str]
) -> tuple[Training, str, tuple[str, ...]]:
    """Return the rows, the engine and the departures, given the engine that the settings ask for.

    `needs_r` names the settings that only R's growth has. If there are any, R's growth runs
    even on data that it fails on, with a warning.
    """
    grouped, faults = copies.grouped(training), []
    if grouped is not training:
        n_copies = len(training) - grouped.n_units
        faults.append(f"{n_copies:,} of the {len(training):,} rows are copies of others")
    if engine == "fast":
        return grouped, engine, tuple(f"{fault}, and were kept with them." for fault in faults)
    if names := factors.leaking(training):
        faults.append(f"ordering the many levels of {listing(names)} by the outcome leaks it")
    elif names := factors.scrambled(training):
        faults.append(f"R leaves the levels of {listing(names)} unsorted for three or more classes")
    if faults and needs_r:
        warn(
            f"R's growth is unsound on these data: {', and '.join(faults)}. It runs because only "
            f'it has {needs_r[0]}. Leave that out for a sound model, or confirm with engine="r".'
        )
    if needs_r or not faults:
        return training, engine, ()
    return grouped, "fast", tuple(f"The fast engine ran, because {fault}." for fault in faults)
