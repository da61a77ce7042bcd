from .matrices import places
from .sides import Sides as Frame

__all__ = ["Frame", "places"]
