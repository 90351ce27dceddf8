"""Settings from a YAML or JSON file."""

from pathlib import Path
from typing import Any

import yaml

from cislink.base.errors import InputError
from cislink.files.text import blocks
from cislink.pipeline.setting_names import setting_name


def read_parameter_file(path: Path) -> dict[str, Any]:
    """Values stay text, so that YAML does not read `007` as a number or `no` as false; the settings give the types."""
    try:
        root = yaml.compose("".join(blocks(path)).expandtabs(1), yaml.SafeLoader)
    except yaml.YAMLError as error:
        line = error.problem_mark.line + 1 if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark else None
        raise InputError(f"this is not valid YAML or JSON ({getattr(error, 'problem', error)}).", path, line) from None
    if root is None:
        return {}
    if not isinstance(root, yaml.MappingNode):
        raise InputError("expected lines such as `setting: value`, with a space after the colon.", path)
    values: dict[str, Any] = {}
    for key, node in root.value:
        name, line = setting_name(str(key.value)), key.start_mark.line + 1
        items = node.value if isinstance(node, yaml.SequenceNode) else [node]
        if name in values:
            raise InputError(f"'{name}' is set twice. Keep one.", path, line)
        if not all(isinstance(item, yaml.ScalarNode) for item in items):
            raise InputError(f"'{name}' needs a plain value or a list, not nested settings.", path, line)
        texts = [item.value for item in items if not item.tag.endswith(":null")]
        values[name] = texts if isinstance(node, yaml.SequenceNode) else next(iter(texts), None)
    return values
