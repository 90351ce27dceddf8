"""The two settings of the scoring engine."""

from collections.abc import Container, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from cislink.contacts.powerlaw import AVERAGE_HIC, PowerLaw


@dataclass(frozen=True)
class Gabc:
    """Generalised ABC (Hecker et al. 2023). Windows are total widths."""

    name: ClassVar[str] = "gabc"
    window: int = 5_000_000
    enhancer_window: int = 5_000_000
    all_tss: bool = True
    adapted: bool = True
    pseudocount: bool = True
    shrink_contacts: bool = True

    @property
    def reach(self) -> int:
        return max(self.window, self.enhancer_window) // 2


@dataclass(frozen=True)
class Abc:
    """Activity by contact (Fulco et al. 2019). The reach is the distance to each side."""

    name: ClassVar[str] = "abc"
    reach: int = 5_000_000
    gamma: float = AVERAGE_HIC.gamma
    scale: float = AVERAGE_HIC.scale
    scale_contacts: bool = True
    mend_low_coverage: bool = True
    self_promoters: bool = True
    chry: bool = False
    shrink_contacts: bool = True
    require_signal: bool = True

    @property
    def power_law(self) -> PowerLaw:
        return PowerLaw(self.gamma, self.scale)


Model = Abc | Gabc
# The name of a trained score, which is built on top of these two.
LEARNED = "learned"


def preferred_model(models: Container[str]) -> str:
    """The model whose links stand for a run that has these: gABC, or else ABC."""
    return Gabc.name if Gabc.name in models else Abc.name


def models_from(records: Mapping[str, Mapping[str, Any]]) -> dict[str, Model]:
    """Models by name, from the records that tasks and results hold."""
    return {name: (Abc if name == Abc.name else Gabc)(**record) for name, record in records.items()}
