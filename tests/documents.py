"""What a saved model's document holds."""

import json

from randplantfor.design import Design
from randplantfor.io.archive import Writer
from randplantfor.io.schema import codec_for


def has_rows(model):
    return model.held_training is not None or model.oob_scores is not None


def document_of(design):
    return json.loads(json.dumps(codec_for(Design).write(design, Writer()), allow_nan=False))


def design_from(document):
    return codec_for(Design).read(document, None)
