"""A comparison in which each example had its own mix of evidence."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from ...model.arrays import FloatArray, IntArray
from ...model.text import listed
from .protocol import Comparison

_WORTH_NAMING = 0.1


@dataclass(frozen=True)
class Weighed(Comparison):
    shares: Mapping[str, FloatArray] = field(default_factory=dict)
    """For each kind, how far it counted for each example."""
    phrases: Mapping[str, str] = field(default_factory=dict)

    def for_examples(self, rows: IntArray) -> Comparison:
        """With only the evidence that applied to these, and a note that names what counted."""
        counted = {kind: float(share[rows].max()) for kind, share in self.shares.items()}
        named = [kind for kind in counted if counted[kind] >= _WORTH_NAMING or kind == "features"]
        used = listed([self.phrases[kind] for kind in sorted(named, key=lambda kind: -counted[kind])])
        return replace(self, evidence={k: v for k, v in self.evidence.items() if counted[k]}, used=used)
