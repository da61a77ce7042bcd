"""The choices of a query that reach the engine."""

from ..model.requests import DeltaSettings as DeltaSettings
