"""Everything that there is to say about one nomination."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, fields
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...model.html import html_picture, html_table
from ...model.text import counted
from .evidence import Contribution
from .pairing import Pairing

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class VertexPair:
    """Two vertex ids, as they were in the files."""

    example: str
    candidate: str
    agreement: float
    """Of the two vertices' edges within their blocks, the share that both have."""
    confidence: float | None
    """How sure the pairing is of this pair. Method 2 and the search for occurrences give none."""


@dataclass(frozen=True)
class EdgeCounts:
    kept: int
    missing: int
    """Only the example has them."""
    extra: int
    """Only the candidate has them."""


@dataclass(frozen=True)
class Explanation:
    query: str
    example: str
    """The closest example."""
    rank: int
    block: str | None
    vertex: str | None
    """Set instead of `block` when the query ranked vertices, members or pairs."""
    delta: float | None
    probability: float | None
    used: str
    evidence: tuple[Contribution, ...]
    p_value: float | None
    pairing: Pairing = field(repr=False)
    differences: tuple[str, ...] = ()
    """What is missing, extra or different, in sentences."""
    partner: str | None = None
    """The vertex's partner, in an alignment."""
    rule: str | None = None
    """In words, the rule that it fits."""
    remarks: tuple[str, ...] = field(default=(), repr=False)
    """What to say about a member or a pair, in place of the account of two blocks."""
    titles: tuple[str, str] | None = field(default=None, repr=False)
    use_coordinates: bool = field(default=True, repr=False)

    @property
    def pairs(self) -> list[VertexPair]:
        """The surest first, and last those with no edge in common."""
        pairing = self.pairing
        ours, theirs = pairing.example.ids, pairing.candidate.ids
        found = [
            VertexPair(
                ours[vertex],
                theirs[partner],
                float(pairing.agreement[vertex]),
                None if pairing.confidence is None else float(pairing.confidence[vertex]),
            )
            for vertex, partner in enumerate(pairing.partner.tolist())
            if partner >= 0
        ]
        return sorted(
            found,
            key=lambda pair: (not pair.agreement, -(pair.confidence or 0), -pair.agreement, pair.example),
        )

    @property
    def edges(self) -> EdgeCounts:
        ours, theirs = self.pairing.shared
        return EdgeCounts(int(ours.sum()), int((~ours).sum()), int((~theirs).sum()))

    @property
    def sentences(self) -> list[str]:
        """The explanation in words."""
        said = [
            f"{self.block or self.vertex} is {self._standing} for {self.example}.",
            f"Compared by {self.used}.",
        ]
        said += [
            _about(contribution) for contribution in self.evidence if abs(contribution.share or 0) >= 0.2
        ]
        said += [*(self.remarks or self._about_blocks()), *self.differences]
        if self.p_value is not None:
            said.append(f"Method 1's p-value is {self.p_value:.3f}; a small one says that they differ.")
        return said

    def as_dict(self) -> dict[str, Any]:
        """Plain values, ready for JSON."""
        return {each.name: getattr(self, each.name) for each in fields(self) if each.repr} | {
            "evidence": list(map(asdict, self.evidence)),
            "paired_by": self.pairing.method,
            "edges": asdict(self.edges),
            "pairs": list(map(asdict, self.pairs)),
            "sentences": self.sentences,
        }

    def figure(self) -> "Figure":
        """The two side by side, as a matplotlib figure."""
        from .picture import draw_pairing

        titles = self.titles or (self.example, self.block or "the top vertices")
        heading = self._standing[0].upper() + self._standing[1:]
        return draw_pairing(self.pairing, titles, heading, use_coordinates=self.use_coordinates)

    def svg(self) -> str:
        from ..figures import figure_svg

        return figure_svg(self.figure())

    def save_picture(self, path: str | PathLike[str]) -> None:
        """As PNG or SVG, by the suffix."""
        from ..figures import save_figure

        save_figure(self.figure(), Path(path))

    def _about_blocks(self) -> Iterator[str]:
        pairing, edges, pairs = self.pairing, self.edges, self.pairs
        if self.vertex is not None:
            own = [pair.example for pair in pairs if pair.candidate == self.vertex]
            yield f"It corresponds to {own[0] if own else 'no single vertex'} of the example."
        yield (
            f"{len(pairs):,} of the example's {counted(pairing.example.size, 'vertex', 'vertices')} found a "
            f"partner among {pairing.candidate.size:,}, by {pairing.method}."
        )
        yield (
            f"That keeps {edges.kept:,} of the example's {counted(edges.kept + edges.missing, 'edge')}, "
            f"and the candidate has {edges.extra:,} more."
        )

    @property
    def _standing(self) -> str:
        figures = [] if self.delta is None else [f"Δ {self.delta:.3f}"]
        if self.probability is not None:
            figures.append(f"probability {self.probability:.2f}")
        return f"rank {self.rank} ({', '.join(figures)})" if figures else f"rank {self.rank}"

    def _repr_html_(self) -> str:
        picture = html_picture(self.svg(), self.sentences[0])
        return picture + html_table(list(map(asdict, self.pairs)), " ".join(self.sentences))


def _about(contribution: Contribution) -> str:
    side = "for" if (contribution.share or 0) > 0 else "against"
    return (
        f'The evidence "{contribution.kind}" counts {side} it: {contribution.delta:.2f}, '
        f"where the other candidates typically have {contribution.typical:.2f}."
    )
