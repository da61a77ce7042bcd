"""Δ by how a block sits in its surroundings."""

from .default import ALIGNED, DefaultDelta
from .evidence.edges import Signature
from .evidence.surroundings import Cut, Role
from .evidence.values import ChosenFeatures


class ContextDelta(DefaultDelta):
    """The default Δ on the alignments. Signatures, cuts and roles stand in where those tell nothing."""

    evidence = (*ALIGNED, Signature(), Cut(), Role(), ChosenFeatures())
