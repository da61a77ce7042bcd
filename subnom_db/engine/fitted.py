"""Coefficients of the models in calibration.py. `python -m benchmarks.refit_calibration` writes this file."""

COEFFICIENTS: dict[str, tuple[float, ...]] = {
    "BlockModelDelta": (-6.6, -0.57, 1.51, 0.02, -1.91, 0.89),
    "MatchingDelta": (-1.85, 1.42, 4.55, -2.93, -1.56, 0.4),
    "SignatureDelta": (-5.83, -0.41, 1.29, -0.94, -1.18, 0.99),
    "SizeDelta": (-6.17, -0.02, 1.3, 0.07, -0.64, 1.01),
    "SpectralDelta": (-5.43, -0.01, 1.14, -1.88, -1.31, 1.04),
    "aligned": (7.06, -3.18, 0.63, -2.04, 3.72, -0.82, -2.38, -2.46, 1.63),
    "any": (-1.81, 0.42, 1.47, -1.17, -1.65),
    "kind": (-3.2, 0.0, 3.73, -2.52, -1.64, 0.2),
    "motif": (-6.19, -2.97, -1.95, -0.71, -5.05, 0.08, -0.04),
    "role": (-4.93, 0.19, 0.61, -1.17, -0.93, 1.03),
}
