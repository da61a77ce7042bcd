"""The default Δ."""

from .size import SizeDelta


class DefaultDelta(SizeDelta):
    pass
