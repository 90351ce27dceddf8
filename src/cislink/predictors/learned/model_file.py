"""A learned model as JSON."""

import json
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from cislink.base.errors import InputError
from cislink.files.text import blocks
from cislink.predictors.learned.model import LearnedModel

FORMAT, FORMAT_VERSIONS = "cislink learned score", (1, 2)
_REMEDY = "Give the model.json that `cislink train` wrote."


def save_model(path: Path, model: LearnedModel) -> None:
    record = {"format": FORMAT} | model.model_dump(exclude_none=True)
    path.write_text(_as_json(record, "") + "\n", encoding="utf-8")


def load_model(path: Path) -> LearnedModel:
    text = "".join(blocks(path))
    try:
        record = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"this is not valid JSON. {_REMEDY}", path, getattr(error, "lineno", None)) from None
    if not isinstance(record, dict) or record.pop("format", None) != FORMAT:
        raise InputError(f"this is not a learned model. {_REMEDY}", path)
    if (version := record.get("format_version")) not in FORMAT_VERSIONS:
        raise InputError(
            f"this model has format version {version}, but this cislink reads up to {FORMAT_VERSIONS[-1]}. "
            "Use the cislink that trained it, or train it again.",
            path,
        )
    try:
        return LearnedModel.model_validate(record)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) if first["loc"] else "model"
        raise InputError(f"the model is damaged ({place}: {first['msg']}). {_REMEDY}", path) from None


def _as_json(value: Any, indent: str) -> str:
    """A line for each key, with lists kept on theirs."""
    if not isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    lines = (f"{indent}  {json.dumps(key)}: {_as_json(item, indent + '  ')}" for key, item in value.items())
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
