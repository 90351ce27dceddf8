"""How the name of a setting is spelt."""

import re


def setting_name(spelt: str) -> str:
    """`top-peaks`, `topPeaks` and `Top_Peaks` are all `top_peaks`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[- ]", "_", spelt.strip().lstrip("-")).casefold()


def option(name: str) -> str:
    return "--" + name.replace("_", "-")
