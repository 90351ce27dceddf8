"""A run's key figures as MultiQC custom content."""

import json
from collections.abc import Mapping
from typing import Any

# Older releases of MultiQC put names into their page as HTML. `&` is harmless there, and newer ones escape it.
_AS_TEXT = str.maketrans({"<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;"})


def multiqc_files(record: Mapping[str, Any]) -> dict[str, str]:
    """The text of each file."""
    section = {
        "id": "cislink",
        "section_name": "cislink",
        "description": "Enhancer-gene links in each sample.",
        "plot_type": "table",
        "pconfig": {"id": "cislink_links", "title": "cislink: links"},
        "data": {name.translate(_AS_TEXT): _figures(sample) for name, sample in record["samples"].items()},
    }
    versions = "".join(f'  {name}: "{version}"\n' for name, version in record["versions"].items())
    return {
        "cislink_mqc.json": json.dumps(section, indent=1) + "\n",
        "cislink_mqc_versions.yml": f"cislink:\n{versions}",
    }


def _figures(sample: Mapping[str, Any]) -> dict[str, float]:
    facts = sample["facts"]
    figures = {name: facts[name] for name in ("cells", "fragments", "peaks") if name in facts}
    for assay, reads in facts.get("reads", {}).items():
        if reads["source"] == "reads":
            figures[f"{assay} reads"] = reads["total"]
            figures[f"{assay} in elements (%)"] = round(100 * reads["in_elements"], 2)
    for model, found in sample["models"].items():
        figures |= {f"{model} links": found["links"], f"{model} linked genes": found["linked_genes"]}
    return figures
