"""Record R's data sets and its outputs for all cases: PYTHONPATH=tests python compat/record.py"""

import json
from dataclasses import asdict

from rpy2.robjects import r

from r_cases import R_DATASETS, RECORDED, cases_for, condensed, frames
from randplantfor.r.live.bridge import fit_in_r, installed


def write(name, header, key, items):
    """Write JSON with a line for each item, so that a change shows where it is."""
    lines = (f"{json.dumps(k)}:{json.dumps(v, separators=(',', ':'))}" for k, v in items.items())
    body = ",\n".join(lines)
    (RECORDED / name).write_text(f'{json.dumps(header)[:-1]}, "{key}": {{\n{body}\n}}}}\n')


def column_record(column):
    values = [None if x != x else int(x) if x == int(x) else x for x in r["as.double"](column)]
    levels = {"levels": list(column.levels)} if r["is.factor"](column)[0] else {}
    return {"values": values, **levels}


def dataset_record(name):
    columns = {label: column_record(values) for label, values in r(f"datasets::{name}").items()}
    return {"source": R_DATASETS[name], "columns": columns}


def case_record(package, case):
    model, call, _ = case.fit_here(package)
    return condensed(fit_in_r(call, model.design, *frames(case.data)))


if __name__ == "__main__":
    package = installed()
    origin = {"from": f"the package datasets of R {package.r_version}, by the R Core Team"}
    write("datasets.json", origin, "datasets", {name: dataset_record(name) for name in R_DATASETS})
    outputs = {str(case): case_record(package, case) for case in cases_for(package)}
    write("outputs.json", {"randomPlantedForest": asdict(package)}, "cases", outputs)
    print(f"Recorded {len(outputs)} cases from {package}.")
