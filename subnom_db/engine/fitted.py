"""Coefficients of the models in calibration.py. `python -m benchmarks.refit_calibration` writes this file."""

COEFFICIENTS: dict[str, tuple[float, ...]] = {
    "any": (-3, -1, 2, -2, 0),
    "aligned": (0, -2, 2, -2, 0, 0, 0, 0, 0),
    "role": (-5, -1, 2, -2, 0, 0),
    "kind": (-5, -1, 2, -2, 0, 0),
    "motif": (-5, -2, 2, -2, 0, 0, 0),
}
