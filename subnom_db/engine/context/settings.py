"""The choices of a query that bear on aligning surroundings."""

from typing import Protocol


class Settings(Protocol):
    """`DeltaSettings` is one."""

    @property
    def features(self) -> tuple[str, ...]: ...
    @property
    def use_coordinates(self) -> bool: ...
    @property
    def known(self) -> tuple[tuple[str, str], ...]: ...
