"""The default Δ: the surroundings as far as they tell anything, and otherwise the blocks' own edges."""

from collections.abc import Sequence

import numpy as np

from ...model.arrays import FloatArray
from ...model.graph import Subgraph
from .context import ContextDelta, Fallback

# From this trust on, the costly comparison of the blocks' own edges could not change the order.
_SETTLED = 0.95
_PHRASES = {
    "signature": "signatures",
    "graph matching": "graph matching",
    "block model": "fitted block models",
}


class DefaultDelta(ContextDelta):
    affordable = 200

    def fallback(
        self, examples: Sequence[Subgraph], candidates: Sequence[Subgraph], trust: FloatArray
    ) -> Fallback:
        unsettled = trust < _SETTLED
        if not unsettled.any():
            return super().fallback(examples, candidates, trust)
        from .own_edges import own_likeness

        own = own_likeness(
            [examples[row] for row in np.flatnonzero(unsettled)], candidates, self.settings.seed
        )
        delta = np.ones((len(examples), len(candidates)))
        evidence = {name: delta.copy() for name in own.evidence}
        if not unsettled.all():
            delta = super().fallback(examples, candidates, trust).delta
            evidence["role"] = delta.copy()
        as_motif = np.zeros(len(examples))
        delta[unsettled], as_motif[unsettled] = own.delta, own.as_motif
        for name, values in own.evidence.items():
            evidence[name][unsettled] = values
        copies = np.zeros_like(delta)
        copies[unsettled] = own.copies
        models = {"role": 1.0 * ~unsettled, "kind": unsettled * (1 - as_motif), "motif": as_motif}
        return Fallback(delta, evidence, models, [_PHRASES[name] for name in own.evidence], copies)
