"""Made-up graphs of any size, as the files that a user would load."""

from pathlib import Path

import numpy as np
import polars as pl


def write_blocks_graph(
    folder: Path, blocks: int, size: int, degree: int = 20, seed: int = 0
) -> tuple[Path, Path]:
    """Edge and node tables of a weighted graph whose blocks keep 80% of their edges inside.

    Blocks differ in size, density and spread of degrees. The ids are shuffled, and `side` halves the blocks.
    """
    rng = np.random.default_rng(seed)
    n = blocks * size
    block = np.sort(
        np.r_[np.arange(blocks).repeat(size // 2), rng.integers(0, blocks, n - blocks * (size // 2))]
    )
    first, count = np.searchsorted(block, np.arange(blocks)), np.bincount(block)
    density, skew = rng.uniform(0.5, 1.5, blocks), rng.uniform(1, 2, blocks)

    def vertex_in(chosen):
        return first[chosen] + (count[chosen] * rng.random(len(chosen)) ** skew[chosen]).astype(int)

    wanted, pairs = n * degree // 2, np.empty(0, dtype=np.int64)
    while len(pairs) < wanted:
        home = rng.choice(blocks, wanted // 2, p=density * count / (density @ count))
        away = np.where(rng.random(len(home)) < 0.8, home, rng.integers(0, blocks, len(home)))
        ends = np.sort([vertex_in(home), vertex_in(away)], axis=0)
        pairs = np.union1d(pairs, (ends[0] * n + ends[1])[ends[0] != ends[1]])
    sources, targets = np.divmod(rng.permutation(pairs)[:wanted], n)
    ids = rng.permutation(n)
    edges, nodes = folder / f"edges_{n}_{blocks}.csv", folder / f"nodes_{n}_{blocks}.csv"
    weights = rng.integers(1, 100, wanted)
    pl.DataFrame({"source": ids[sources], "target": ids[targets], "weight": weights}).write_csv(edges)
    pl.DataFrame({"id": ids, "side": np.where(block % 2, "b", "a"), "block": block}).sort("id").write_csv(
        nodes
    )
    return edges, nodes


def payments(edges: int, seed: int = 0) -> pl.DataFrame:
    """A made bank: twenty typed, timed payments for each account, in the order of time, with hubs."""
    rng, accounts = np.random.default_rng(seed), edges // 20
    ids = rng.permutation(accounts).astype(np.int32)
    return pl.DataFrame(
        {
            "source": ids[rng.integers(0, accounts, edges)],
            "target": ids[(accounts * rng.random(edges) ** 2).astype(np.int32)],
            "kind": pl.Series(["CARD", "CASH", "WIRE"], dtype=pl.Categorical).gather(
                rng.integers(0, 3, edges)
            ),
            "weight": rng.lognormal(4, 1.5, edges).round(2) + 0.01,
            "time": 1_700_000_000 + np.sort(rng.integers(0, 30 * 86_400, edges)),
        }
    )
