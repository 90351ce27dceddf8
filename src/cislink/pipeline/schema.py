"""The files that follow from the settings: Nextflow's schemas and defaults, and the manual's table of parameters."""

import json
import sys
from dataclasses import Field
from pathlib import Path
from typing import Any

from annotated_types import Interval

from cislink.pipeline.setting_names import option
from cislink.pipeline.settings import FIELDS, GROUPS, as_typed, choices_of, parts_of, plain_type
from cislink.pipeline.sheet import ASSAYS, FILE_COLUMNS

_DIALECT = "https://json-schema.org/draft/2020-12/schema"
_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string"}
_BOUNDS = {"ge": "minimum", "le": "maximum", "gt": "exclusiveMinimum", "lt": "exclusiveMaximum"}
_NOTICE = "Generated from src/cislink/pipeline/settings.py by `make generated`."
_ONLY_FOR_CISLINK_RUN = ("workdir",)
# Parameters that only the Nextflow pipeline has.
NEXTFLOW_ONLY: dict[str, dict[str, Any]] = {
    "image": {
        "type": "string",
        "description": "The container image, by name or as a SIF file. Default: what `make image` or `make sif` built.",
    },
    "max_cpus": {"type": "integer", "minimum": 1, "description": "Maximum number of cores per task."},
    "max_memory": {"type": "string", "description": "Maximum memory per task, such as 16.GB."},
    "max_time": {"type": "string", "description": "Maximum run time per task, such as 12.h."},
    "help": {"type": "boolean", "description": "Show the parameters.", "default": False},
    "version": {"type": "boolean", "description": "Show the version.", "default": False},
}


def generated_files() -> dict[str, str]:
    return {
        "nextflow_schema.json": json.dumps(_parameter_schema(), indent=2) + "\n",
        "assets/schema_input.json": json.dumps(_sheet_schema(), indent=2) + "\n",
        "conf/params.config": _defaults(),
        "docs/parameters.md": _manual(),
    }


def _in_group(group: str) -> dict[str, Field]:
    return {name: field for name, field in FIELDS.items() if field.metadata["group"] == group}


def _groups() -> dict[str, dict[str, dict[str, Any]]]:
    groups = {
        group: {
            name: _property(name, field)
            for name, field in _in_group(group).items()
            if name not in _ONLY_FOR_CISLINK_RUN
        }
        for group in GROUPS
    }
    return groups | {"Nextflow": NEXTFLOW_ONLY}


def _property(name: str, field: Field) -> dict[str, Any]:
    entry: dict[str, Any] = {"type": _TYPES[plain_type(field)], "description": field.metadata["description"]}
    if field.metadata["kind"]:
        entry["format"] = "path" if field.metadata["kind"] == "file" else "directory-path"
    if choices := choices_of(field):
        any_of = f"({'|'.join(choices)}|both|none)" if name == "models" else f"({'|'.join(choices)})"
        entry |= {"pattern": f"^{any_of}(,{any_of})*$"} if isinstance(field.default, tuple) else {"enum": choices}
    for bounds in (part for part in parts_of(field.type) if isinstance(part, Interval)):
        entry |= {key: getattr(bounds, name) for name, key in _BOUNDS.items() if getattr(bounds, name) is not None}
    if field.default not in (None, ()):
        entry["default"] = as_typed(field.default) if isinstance(field.default, tuple) else field.default
    return entry | ({"schema": "assets/schema_input.json", "mimetype": "text/csv"} if name == "input" else {})


def _parameter_schema() -> dict[str, Any]:
    sections = {
        title.lower().replace(" ", "_"): {"title": title, "type": "object", "properties": properties}
        | ({"required": ["outdir"]} if "outdir" in properties else {})
        for title, properties in _groups().items()
    }
    heading = {"$schema": _DIALECT, "title": "cislink parameters", "description": _NOTICE, "type": "object"}
    return heading | {"$defs": sections, "allOf": [{"$ref": f"#/$defs/{name}"} for name in sections]}


def _sheet_schema() -> dict[str, Any]:
    columns: dict[str, Any] = {
        "sample": {
            "type": "string",
            "description": "The sample's name. Further rows add replicates and assays.",
            "meta": ["id"],
        },
        "assay": {"type": "string", "enum": list(ASSAYS)},
    }
    columns |= {name: {"type": "string", "format": "path", "description": text} for name, text in FILE_COLUMNS.items()}
    columns["contact_resolution"] = {"type": "integer", "minimum": 1, "description": "The bin size of the contacts."}
    row = {
        "type": "object",
        "properties": columns,
        "required": ["sample"],
        "dependentRequired": {"assay": ["file"], "file": ["assay"]},
    }
    return {"$schema": _DIALECT, "title": "cislink sample sheet", "description": _NOTICE, "type": "array", "items": row}


def _defaults() -> str:
    """In the strict parser of 25.04, a default would hide the command line's value from conf/publish.config."""
    lines = [
        f"    {name} = {json.dumps(entry.get('default'))}"
        for group in _groups().values()
        for name, entry in group.items()
        if name not in ("outdir", "help", "version")
    ]
    return "\n".join([f"// {_NOTICE}", "params {", *lines, "}", ""]).replace('"', "'")


def _manual() -> str:
    lines = [
        "# Parameters",
        f"\n<!-- {_NOTICE} -->\n",
        "`cislink run` takes these options. Nextflow and parameter files spell `-` as `_`. A switch is turned off with",
        "`--no-report` in `cislink run`, `--report false` in Nextflow, and `report: false` in a file. Options on the",
        "command line override `--params-file`, and paths in that file are relative to the folder where the run",
        "starts. A misspelt setting is refused, and so is one that has no effect together with the other settings or",
        "the sample sheet. `--motif-sites` only gives a warning if no motif in the file needs it. The switches that",
        "restore ABC's or STARE's behaviour are always accepted, so that one parameter file serves every input.",
    ]
    table = ["", "| Option | Meaning | Default |", "|---|---|---|"]
    for group in GROUPS:
        lines += ["", f"## {group}", *table]
        for name, field in _in_group(group).items():
            choices = f" ({', '.join(f'`{choice}`' for choice in choices_of(field))})" if choices_of(field) else ""
            lines.append(f"| `{option(name)}` | {field.metadata['description']}{choices} | {as_typed(field.default)} |")
    lines += ["", "## Nextflow only", *table]
    lines += [
        f"| `--{name}` | {entry['description']} | {as_typed(entry.get('default'))} |"
        for name, entry in NEXTFLOW_ONLY.items()
    ]
    return "\n".join([*lines, ""])


if __name__ == "__main__":
    for name, text in generated_files().items():
        (Path(sys.argv[1]) / name).write_text(text)
