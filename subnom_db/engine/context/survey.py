from .locate import correspondence, locate, locate_each

__all__ = ["correspondence", "locate", "locate_each"]
