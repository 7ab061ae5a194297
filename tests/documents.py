"""A design as a saved model's document holds it."""

import json

from randplantfor.design import Design
from randplantfor.io.archive import Writer
from randplantfor.io.schema import codec_for


def document_of(design):
    return json.loads(json.dumps(codec_for(Design).write(design, Writer()), allow_nan=False))


def design_from(document):
    return codec_for(Design).read(document, None)
