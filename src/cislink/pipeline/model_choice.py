"""Which models a run scores. A trained model brings those that it builds on."""

from collections.abc import Collection

from cislink.predictors.e2g_variants import variant_named
from cislink.predictors.registry import TRAINED

AUTO = "auto"
BASE_MODELS = ("abc", "gabc")
DEFAULT_MODELS = ("abc", "gabc", "learned")


def named_models(models: Collection[str], learned_model: str | None, e2g_model: str | None) -> tuple[str, ...]:
    """Those that the settings alone ask for. The plan may add `sce2g` to `auto`."""
    if not models:
        return ()
    names = {*models, *DEFAULT_MODELS} if AUTO in models else set(models)
    if e2g_model:
        names.add(variant_named(e2g_model).family)
    if learned_model and not names.isdisjoint(BASE_MODELS):
        # The user's own model says what it builds on, which is checked once it is read.
        return in_order(with_bases(names - {"learned"}) | {"learned"})
    return in_order(with_bases(names | {"learned"} if learned_model else names))


def with_bases(names: set[str]) -> set[str]:
    return names | {base for name in names & TRAINED.keys() for base in TRAINED[name].bases}


def in_order(names: Collection[str]) -> tuple[str, ...]:
    return tuple(name for name in (*BASE_MODELS, *TRAINED) if name in names)
