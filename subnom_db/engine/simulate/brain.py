"""A made-up connectome for the demo and for tests: two noisy, mirrored copies of one set of regions."""

import numpy as np

from ...model.arrays import object_array
from ...model.graph import Graph
from ...model.hierarchy import Hierarchy

_RADII_MM = np.array([28.0, 70.0, 45.0])
_REGION_SPREAD_MM = 6.0
_REACH_MM = 16.0


def mirrored_brain(regions: int = 12, *, seed: int = 0) -> tuple[Graph, Hierarchy]:
    """Hemispheres `left` and `right`, each with `region_01` and so on. Nearby vertices connect most."""
    rng = np.random.default_rng(seed)
    centres = rng.uniform(-1, 1, (regions, 3)) * _RADII_MM + [_RADII_MM[0] + 10, 0, 0]
    sizes = rng.poisson(rng.uniform(10, 30, regions), (2, regions)) + 3
    side, region = np.divmod(rng.permutation(np.repeat(np.arange(2 * regions), sizes.ravel())), regions)
    folded = centres[region] + rng.normal(0, _REGION_SPREAD_MM, (len(region), 3))
    affinity = rng.gamma(2, 0.5, (regions, regions))
    distance = np.linalg.norm(folded[:, None] - folded, axis=2)
    rate = 2 * (affinity + affinity.T)[np.ix_(region, region)] * np.exp(-distance / _REACH_MM)
    rate *= np.where(side[:, None] == side, 1, 0.06)
    fibres = np.triu(rng.poisson(rate), 1)
    properties = {
        "hemisphere": object_array([("left", "right")[each] for each in side]),
        "region": object_array([f"region_{each + 1:02}" for each in region]),
        "x": (folded[:, 0] * (2 * side - 1)).round(1),
        "y": folded[:, 1].round(1),
        "z": folded[:, 2].round(1),
    }
    graph = Graph.from_adjacency(fibres + fibres.T, properties=properties, coordinate_names=("x", "y", "z"))
    levels = ("hemisphere", "region")
    return graph, Hierarchy.from_labels(np.arange(len(side)), [properties[name] for name in levels], levels)
