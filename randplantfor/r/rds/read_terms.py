"""The columns that an R formula computes, as terms that are evaluated without R."""

from dataclasses import replace

from ...design import Predictor
from ...design.syntax import Expression, deparse, parse
from ...design.terms import Input, Term
from ...io.errors import ModelFileError, require
from ...messages import shorten
from .parsing import Value

# R's classes of the terms that can be read. Dates and times are "other".
_SINGLE_COLUMNS = ("numeric", "nmatrix.1", "logical", "other")
_SECONDS_IN = {"secs": 1, "mins": 60, "hours": 3600, "days": 86_400, "weeks": 604_800}


def input_of(name: str, column: Value) -> Input:
    """Describe a raw column by its prototype."""
    classes = column.classes
    if "factor" in classes or column.type == "STR":
        return Input(name, "factor")
    if "Date" in classes:
        return Input(name, "date")
    if "POSIXct" in classes:
        return Input(name, "datetime", (*column.attribute("tzone").texts(), "")[0] or "UTC")
    if "difftime" in classes:
        return Input(name, "duration")
    plain = column.type in ("LGL", "INT", "REAL") and set(classes) <= {"AsIs"}
    if not plain or column.attribute("dim"):
        raise ModelFileError(
            f"Its column {name!r} is of a type that only R can read. Fit the model on numbers, "
            "logicals, factors, text, dates or times."
        )
    return Input(name, "boolean" if column.type == "LGL" else "number")


def formula_columns(terms: Value, raw: dict[str, Value], n_columns: int) -> list[Predictor]:
    """Return the fit's columns that are not factors, of which R's forest has `n_columns`."""
    labels = terms.attribute("term.labels").texts()
    if not labels:
        return []
    variables = _arguments(terms.attribute("variables"))
    # Here R has written the training rows' centre and scale into scale().
    computed = _arguments(terms.attribute("predvars")) or variables
    classes = terms.attribute("dataClasses").texts()
    uses = terms.attribute("factors").numbers().reshape(len(labels), len(variables))
    found = []
    for label, used in zip(labels, uses, strict=True):
        (places,) = used.nonzero()
        if len(places) != 1 or classes[places[0]] not in _SINGLE_COLUMNS:
            raise _refusal(label, "It makes several columns, which the file does not describe.")
        variable = variables[places[0]]
        name = variable.symbol if variable.type == "SYM" else label
        found.append((computed_column(name, computed[places[0]], raw), classes[places[0]]))
    logical = [predictor for predictor, kind in found if kind == "logical"]
    if not logical or len(found) == n_columns:
        return [predictor for predictor, _ in found]
    # R's model matrix gives the first logical term a column for either value.
    first = logical[0]
    term = first.term or Term(Expression("column", first.name), (Input(first.name, "boolean"),))
    negation = replace(term, expression=parse(f"!({deparse(term.expression, exact=True)})"))
    columns = []
    for predictor, _ in found:
        if predictor is first:
            columns.append(Predictor(f"{first.name}FALSE", "boolean", term=negation))
        columns.append(predictor)
    return columns


def computed_column(name: str, code: Value, raw: dict[str, Value]) -> Predictor:
    """Return the column of the fit that a piece of R code computes from the raw columns."""
    try:
        expression = _expression(code, raw, as_number=True)
        inputs = tuple(input_of(used, raw[used]) for used in expression.columns())
        if expression == Expression("column", name):
            return Predictor(name, inputs[0].kind, zone=inputs[0].zone)
        term = Term(expression, inputs)
        # A formula that a program built can lack the brackets that a saved term needs.
        require(parse(deparse(expression, exact=True)) == expression, "Its grouping is implicit.")
    except ValueError as error:
        raise _refusal(name, str(error)) from None
    return Predictor(name, "number", term=term)


def _refusal(label: str, reason: str) -> ModelFileError:
    return ModelFileError(
        f"Its formula has the term {shorten(label)}, which cannot be carried over. {reason} "
        "In R, add the term to the data as a column, and fit the model again."
    )


def _arguments(call: Value) -> list[Value]:
    return [value for _, value in call.pairs()][1:]


def _expression(code: Value, raw: dict[str, Value], as_number: bool = False) -> Expression:
    if code.type == "SYM":
        return _column(code.symbol, raw, as_number)
    if code.type != "LANG":
        require(code.type in ("LGL", "INT", "REAL"), "It uses something other than numbers.")
        (value,) = code.numbers().tolist()
        require(value == value, "It uses a missing value.")
        return parse(str(bool(value)) if code.type == "LGL" else repr(value).replace("inf", "Inf"))
    (_, head), *given = code.pairs()
    require(head.type == "SYM", "It calls a function from a package.")
    function, arguments = head.symbol, []
    for name, value in given:
        argument = _expression(value, raw, function == "as.numeric")
        arguments.append(argument if name is None else Expression("keyword", name, (argument,)))
    if function == "scale":
        arguments[1:] = map(_unit_for_false, arguments[1:])
    form = "call" if function[0].isalpha() or function[0] == "." else "operator"
    return Expression(form, function, tuple(arguments))  # type: ignore[arg-type]


def _column(name: str, raw: dict[str, Value], as_number: bool) -> Expression:
    require(name in raw, f"It uses {name!r}, which is not a column of the data.")
    column, kind = Expression("column", name), input_of(name, raw[name]).kind
    require(kind != "factor", f"It is a function of the factor {name!r}.")
    # R's arithmetic on times picks its units by the values.
    require(as_number or kind not in ("datetime", "duration"), "It computes with times.")
    seconds = _SECONDS_IN[raw[name].attribute("units").scalar("secs")] if kind == "duration" else 1
    return column if seconds == 1 else parse(f"{deparse(column)}/{seconds}")


def _unit_for_false(argument: Expression) -> Expression:
    """Turn the argument ``scale = FALSE`` into a division by 1."""
    false = parse("FALSE")
    if argument == Expression("keyword", "scale", (false,)):
        return replace(argument, arguments=(parse("1"),))
    require(argument != false, "It gives FALSE to scale() without the argument's name.")
    return argument
