from .alignment import CONNECTIONS, POSITIONS

__all__ = ["CONNECTIONS", "POSITIONS"]
