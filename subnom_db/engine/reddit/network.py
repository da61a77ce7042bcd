"""The Graph Matching Network of Li et al. (2019), which section 3.3 of the paper uses as its Δ.

Vertices start alike, as types and features are dropped. Each round passes messages along the edges both ways,
attends to the other graph and updates with a GRU. A gated sum gives each graph of the pair a vector.
Sums pass through arcsinh, because a subreddit's vertex has hundreds of neighbours.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...model.errors import InputError, LimitError, MissingExtraError
from ...model.graph import Subgraph
from ...model.packed import pack_arrays, unpack_arrays
from ...model.progress import progress
from ...model.requests import DeltaSettings
from ..deltas.protocol import Comparison
from ..limits import NETWORK_PAIRS
from .quotient import Quotient, reduce_graph

try:
    import torch
    from torch import Tensor, nn
except ImportError:
    raise MissingExtraError("The Graph Matching Network", "torch") from None

# The network's sizes, and how it is trained. A saved network needs the sizes that it was trained with.
_ROUNDS = 5
_STATE, _GRAPH_VECTOR = 32, 128
_MARGIN = 0.1
_LEARNING_RATE = 3e-4
_TRIPLETS_PER_STEP = 8


@dataclass(frozen=True)
class _Batch:
    """Graphs padded to one length. Graph 2i is paired with graph 2i + 1."""

    counts: Tensor
    """(graphs, length), 0 in the padding."""
    ways: list[tuple[Tensor, Tensor, Tensor]]
    """For each direction: receivers, senders and numbers of edges, over the flattened vertices."""

    @classmethod
    def of(cls, graphs: Sequence[Quotient], device: Any) -> "_Batch":
        length = max(len(graph.counts) for graph in graphs)
        counts = np.array([np.pad(graph.counts, (0, length - len(graph.counts))) for graph in graphs])
        ways = []
        for matrices in ([graph.incoming for graph in graphs], [graph.outgoing for graph in graphs]):
            shifts = np.repeat(length * np.arange(len(graphs)), [matrix.nnz for matrix in matrices])
            receivers, senders, numbers = (
                np.concatenate([getattr(m, part) for m in matrices]) for part in ("row", "col", "data")
            )
            columns = (receivers + shifts, senders + shifts, numbers[:, None])
            ways.append(tuple(torch.as_tensor(column, device=device) for column in columns))
        return cls(torch.as_tensor(counts, device=device), ways)


def _perceptron(inputs: int, outputs: int) -> Any:
    return nn.Sequential(nn.Linear(inputs, outputs), nn.ReLU(), nn.Linear(outputs, outputs))


class NetworkDelta:
    """Half the distance between the two graphs' normalised vectors. It runs on a GPU if there is one."""

    def __init__(self, seed: int = 0) -> None:
        self._seed = seed
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            layers = {
                "encoder": nn.Linear(1, _STATE),
                "incoming": _perceptron(2 * _STATE, 2 * _STATE),
                "outgoing": _perceptron(2 * _STATE, 2 * _STATE),
                "updater": nn.GRUCell(3 * _STATE, _STATE),
                "gated": nn.Linear(_STATE, 2 * _GRAPH_VECTOR),
                "readout": _perceptron(_GRAPH_VECTOR, _GRAPH_VECTOR),
            }
        self._layers = nn.ModuleDict(layers).to(self._device)

    def describe(self, block: Subgraph) -> Quotient:
        return reduce_graph(block.graph, _ROUNDS, self._seed)

    def compare(self, examples: Sequence[Quotient], candidates: Sequence[Quotient]) -> Comparison:
        if len(examples) * len(candidates) > NETWORK_PAIRS:
            raise LimitError(
                f"The network compares at most {NETWORK_PAIRS:,} pairs. Narrow the candidates with `where`."
            )
        delta = np.empty((len(examples), len(candidates)))
        by_length = np.argsort([len(candidate.counts) for candidate in candidates])
        with torch.no_grad(), progress("Matching graphs", delta.size) as advance:
            for row, example in zip(delta, examples, strict=True):
                for some in np.array_split(by_length, -(-len(by_length) // (2 * _TRIPLETS_PER_STEP))):
                    row[some] = (
                        self._distances([(example, candidates[place]) for place in some]).cpu().numpy()
                    )
                    advance(len(some))
        return Comparison(np.clip(delta / 2, 0, 1), used="a Graph Matching Network")

    def train(self, subreddits: Sequence[Sequence[Quotient]]) -> Iterator[float]:
        """Take one step for each loss that is drawn. Each subreddit is given as its graphs in time order.

        A triplet is a graph, the next one of its subreddit, and one of another subreddit.
        """
        anchors = [(own, step) for own, graphs in enumerate(subreddits) for step in range(len(graphs) - 1)]
        if not anchors or len(subreddits) < 2:
            raise InputError("Training needs two subreddits, and one of them in two periods.")
        rng = np.random.default_rng(self._seed)
        optimiser = torch.optim.Adam(self._layers.parameters(), _LEARNING_RATE)
        while True:
            pairs = []
            for own, step in (
                anchors[place] for place in rng.integers(len(anchors), size=_TRIPLETS_PER_STEP)
            ):
                anchor, other = (
                    subreddits[own][step],
                    subreddits[(own + rng.integers(1, len(subreddits))) % len(subreddits)],
                )
                pairs += [(anchor, subreddits[own][step + 1]), (anchor, other[rng.integers(len(other))])]
            near, far = self._distances(pairs).view(-1, 2).T
            loss = torch.relu(near - far + _MARGIN).mean()
            optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(self._layers.parameters(), 1.0)
            optimiser.step()
            yield loss.item()

    def to_bytes(self) -> bytes:
        return pack_arrays({name: value.cpu().numpy() for name, value in self._layers.state_dict().items()})

    @classmethod
    def from_bytes(cls, data: bytes, seed: int = 0) -> "NetworkDelta":
        network = cls(seed)
        try:
            network._layers.load_state_dict(
                {name: torch.tensor(value) for name, value in unpack_arrays(data).items()}
            )
        except (RuntimeError, TypeError):
            raise InputError(
                "The saved network has another layout than this version's. Train it again."
            ) from None
        return network

    def _distances(self, pairs: Sequence[tuple[Quotient, Quotient]]) -> Tensor:
        batch, layers = _Batch.of([graph for pair in pairs for graph in pair], self._device), self._layers
        states = layers["encoder"](torch.ones(batch.counts.numel(), 1, device=self._device))
        for _ in range(_ROUNDS):
            received = states.new_zeros(len(states), 2 * _STATE)
            for way, (receivers, senders, numbers) in zip(("incoming", "outgoing"), batch.ways, strict=True):
                ends = torch.cat([states.index_select(0, receivers), states.index_select(0, senders)], dim=1)
                received = received.index_add(0, receivers, numbers * layers[way](ends))
            unmatched = states - _attend(states.view(*batch.counts.shape, _STATE), batch.counts).flatten(0, 1)
            states = layers["updater"](torch.cat([received.asinh(), unmatched], dim=1), states)
        gates, values = layers["gated"](states).view(*batch.counts.shape, -1).chunk(2, dim=2)
        sums = (batch.counts[..., None] * gates.sigmoid() * values).sum(dim=1)
        vectors = nn.functional.normalize(layers["readout"](sums.asinh()), dim=1)
        return ((vectors[0::2] - vectors[1::2]).square().sum(dim=1) + 1e-12).sqrt()


def _attend(states: Tensor, counts: Tensor) -> Tensor:
    """For each vertex, the attention-weighted mean of the states of the graph that its own is paired with."""
    partner = torch.arange(len(states), device=states.device) ^ 1
    others, weights = states[partner, None], counts[partner, None, None].log()
    return nn.functional.scaled_dot_product_attention(states[:, None], others, others, weights, scale=1.0)[
        :, 0
    ]


def open_network(data: bytes, settings: DeltaSettings) -> NetworkDelta:
    return NetworkDelta.from_bytes(data, settings.seed)
