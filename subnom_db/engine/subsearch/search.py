"""One start of the default method: cluster, set aside what is no community, and fit the rest.

SubSearch (Bianco, 2024) finds its outliers by annealing on a spectral cost, which takes minutes at 200
vertices. This trims them instead, as robust clustering does: it alternates between fitting a block model to
the kept vertices and weighing each kind of evidence against every vertex. The cost only judges the result.
"""

from dataclasses import replace

import numpy as np
from scipy import special

from ...model.arrays import BoolArray, IntArray
from ..limits import BELIEF_MESSAGES, CHOSEN_COMMUNITIES, CLEANING_STEPS
from . import roles
from .background import with_background
from .blocks import one_hot
from .clustering import BetheEmbedding
from .merging import block_penalty, coarsen, merge_alike, merge_path
from .misfit import measure_misfit
from .mixture import Mixture
from .rings import Ring, find_rings
from .spam import spam_log_odds
from .task import Cause, CleaningTask

SURE_LOG_ODDS = 7
"""Past this, a vertex is surely an outlier."""
_SUSPECT_LOG_ODDS = -3
"""Past this, it may be spam."""
_MILD_SHARE = 0.02
"""With this share of the vertices left out on mild evidence, they are tried as one block."""
_FAR_WORSE = 4
"""Where no model fits, an outlier's misfit must pass this many times the spread of the others'."""
_UNSURE_LABELS, _FEW_BLOCKS = 0.05, 12
"""With this share of the labels wrong, and at most so many blocks, a coarser clustering is tried too."""


class TrimmedSearch:
    """One start. `model` holds the kept vertices, and `log_odds` each cause's case against each vertex."""

    def __init__(self, task: CleaningTask, rng: np.random.Generator) -> None:
        self.task, self.rng = task, rng
        self.log_odds = np.full((len(Cause), task.links.size), -np.inf)
        self.rings: list[Ring] = []
        self.corrected = bool(task.corrected)
        self.model: Mixture
        self.embedding: BetheEmbedding

    def run(self, kept: BoolArray) -> None:
        """Find the blocks of the `kept` vertices, and judge every vertex by them."""
        task = self.task
        rough = self._rough_blocks(kept)
        self.corrected = roles.degrees_are_uneven(rough) if task.corrected is None else task.corrected
        if not self.corrected:
            self._fit(rough, first=bool(kept.all()))
            self.corrected = task.corrected is None and roles.correction_explains(
                self.model, self.log_odds[Cause.MISFIT]
            )
        if self.corrected:
            # Spammers draw their targets into blocks with them, so the suspects are left out of those.
            suspects = spam_log_odds(task.links) > _SUSPECT_LOG_ODDS
            if (suspects & kept).any() and 2 * (kept & ~suspects).sum() > len(kept) and not task.out_of_time:
                rough = self._rough_blocks(kept & ~suspects)
            self._fit(rough, first=bool(kept.all()))

    def coarsen(self) -> None:
        """For a graph that no block model explains: settle on the level of communities that stands out."""
        if self.task.communities is None and (model := coarsen(self.model)) is not self.model:
            # What did not fit the fine blocks may fit these.
            self.log_odds[Cause.MISFIT] = -np.inf
            model = model.relabelled(np.where(self._keepable(), measure_misfit(model).labels, -1))
            self._settle(self._with_background(model.fitted()))
        # Many vertices fit such a model badly, so only one that is far worse than those is an outlier.
        # Where degrees vary too, ordinary vertices stray without limit, and misfit merely ranks them.
        misfit = self.log_odds[Cause.MISFIT]
        low, high = np.quantile(misfit[self.model.kept], [0.5, 0.9])
        misfit -= max(misfit.max() + 1, 0) if self.corrected else _FAR_WORSE * max(high - low, 1)

    def _rough_blocks(self, kept: BoolArray) -> Mixture:
        """Split too finely, then join what is alike. Degrees are left aside, so that they split nothing."""
        links, wanted = self.task.links, self.task.communities
        most = int(np.clip(2 * BELIEF_MESSAGES / links.matrix.nnz, 8, CHOSEN_COMMUNITIES))
        most = max(min(most, links.size // 4), wanted or 1)
        self.embedding = embedding = BetheEmbedding(links, kept, wanted or 1, most, self.rng)
        signals = max(embedding.signals, wanted or 1)
        labels = self._cluster(signals, signals + (min(signals + 2, 12) if signals > 1 else 0), kept)
        model = Mixture.of(links, labels, corrected=True)
        for _ in range(3):
            fitted = model.fitted(3, hard=True)
            fitted = fitted.relabelled(fitted.labels) if fitted.sizes.min() < 1 else fitted
            model = merge_alike(fitted, max(embedding.rank, wanted or 1))
            if model is fitted or self.task.out_of_time:
                break
        return model

    def _cluster(self, dimensions: int, count: int, kept: BoolArray) -> IntArray:
        """Up to `count` clusters of each type, and fewer where the types are many or small."""
        types, labels = self.task.links.types, np.full(len(kept), -1)
        sizes = np.bincount(types[kept])
        for code in np.flatnonzero(sizes):
            share = min(2 * np.sqrt(sizes[code]) / np.sqrt(sizes).sum(), 1)
            clusters = int(np.clip(sizes[code] // 4, 1, np.ceil(count * share)))
            members = kept & (types == code)
            found = self.embedding.cluster(dimensions, clusters, self.rng, among=members)
            labels[members] = found[members] + labels.max() + 1
        return labels

    def _fit(self, rough: Mixture, first: bool) -> None:
        """From rough blocks to the final ones. Rings are sought only the `first` time."""
        aside, background = roles.implausible(rough), roles.indifferent(rough)
        self.log_odds[: Cause.RING] = -np.inf
        if self.corrected:
            # Real graphs have vertices between their communities, so these are judged one by one.
            aside, background = aside | background, np.zeros_like(background)
            self.log_odds[Cause.SPAM] = spam_log_odds(rough.links, rough)
        left_out = rough.kept & (aside & ~background)[rough.labels]
        if first:
            self._find_rings(self.log_odds[Cause.SPAM] <= 0, rough)
        left_out |= ~rough.kept | ~self._keepable()
        labels = np.where(left_out & ~left_out.all(), -1, rough.labels)
        model = Mixture.of(rough.links, labels, self.corrected, background & ~aside)
        model = self._trim(model)
        if not self.corrected and (unwanted := roles.implausible(model) & ~model.background).any():
            model = self._trim(model.relabelled(np.where(unwanted[model.labels], -1, model.labels)))
        if not self.task.out_of_time:
            model = self._with_background(self._joined_where_unsure(model.fitted()))
        surplus = self._surplus(model)
        self._settle(model if surplus.any() else self._as_many_as_wanted(model), surplus)

    def _find_rings(self, among: BoolArray, rough: Mixture) -> None:
        self.rings = find_rings(rough, among)
        self.log_odds[Cause.RING] = -np.inf
        for ring in self.rings:
            self.log_odds[Cause.RING, ring.members] = ring.log_odds

    def _trim(self, model: Mixture) -> Mixture:
        """Alternate between fitting the kept vertices and keeping those that fit."""
        for _ in range(CLEANING_STEPS):
            likeliest, self.log_odds[Cause.MISFIT] = measure_misfit(model)
            kept = self._keepable()
            changes = (kept != model.kept).sum()
            if changes:
                model = model.relabelled(np.where(kept, np.where(model.kept, model.labels, likeliest), -1))
            if changes <= len(kept) // 1_000 or self.task.out_of_time:
                break
        return model

    def _keepable(self) -> BoolArray:
        worst = self.log_odds[[Cause.MISFIT, Cause.SPAM, Cause.RING]].max(axis=0)
        types = self.task.links.types
        # Most vertices of each type are ordinary, by definition.
        bars = [max(np.median(worst[types == code]), 0) for code in range(types.max() + 1)]
        return np.asarray(worst <= np.array(bars)[types])

    def _joined_where_unsure(self, model: Mixture) -> Mixture:
        """Join communities whose labels are unsure while the likelihood, summed over labels, allows."""
        least = max(self.embedding.rank, self.task.communities or 1)
        # Where labels are unsure, taking the likeliest can keep false blocks alive, or lose true ones.
        unsure = model.count > least and model.label_error > _UNSURE_LABELS
        if unsure and least <= _FEW_BLOCKS and not model.links.types.any():
            labels = np.where(model.kept, self.embedding.cluster(least, least, self.rng), -1)
            direct = Mixture.of(model.links, labels, self.corrected).fitted()
            if direct.likelihood > model.likelihood - (model.count - direct.count) * block_penalty(model):
                model = direct
        for _ in range(min((~model.background).sum() - (self.task.communities or 1), CLEANING_STEPS)):
            loss, numbers = next(merge_path(model), (np.inf, None))
            if numbers is None or loss > block_penalty(model) + model.kept.sum() * min(
                10 * model.label_error, 1
            ):
                break
            smaller = model.joined(numbers).fitted()
            if smaller.likelihood < model.likelihood - block_penalty(model):
                break
            model = smaller
        return model

    def _with_background(self, model: Mixture) -> Mixture:
        if self.corrected:
            return model
        if ((background := roles.indifferent(model)) != model.background).any():
            model = replace(model, background=background).fitted()
        model = with_background(model)
        mild = (
            ~model.kept
            & (self.log_odds[: Cause.RING].max(axis=0) < SURE_LOG_ODDS)
            & (self.log_odds[Cause.RING] < 0)
        )
        if mild.sum() < _MILD_SHARE * len(mild):
            return model
        # Leaving these out one by one takes the inliers that resemble them too. A block weighs both fairly.
        likeliest = measure_misfit(model).labels
        fuller = with_background(model.relabelled(np.where(mild, likeliest, model.labels)).fitted())
        explained = (fuller.beliefs[mild] @ fuller.background).mean() > 0.7
        return fuller if explained else model

    def _as_many_as_wanted(self, model: Mixture) -> Mixture:
        """Cluster anew, or join, to reach the user's K."""
        wanted = self.task.communities
        communities = np.flatnonzero(~model.background)
        if wanted is None or wanted == len(communities):
            return model
        if wanted > len(communities):
            kept = model.kept & ~model.background[model.labels]
            labels = np.where(kept, self.embedding.cluster(wanted, wanted, self.rng), model.labels + wanted)
            labels = labels if not model.links.types.any() else model.labels + wanted
            background = np.r_[np.zeros(wanted, dtype=bool), model.background]
            return Mixture.of(model.links, np.where(model.kept, labels, -1), self.corrected, background)
        for _, numbers in merge_path(model):
            if model.count - numbers.max() - 1 == len(communities) - wanted:
                return model.joined(numbers)
        return model

    def _surplus(self, model: Mixture) -> BoolArray:
        """The smallest communities, if the user's K leaves no room for them and they are few enough."""
        wanted, outliers = self.task.communities, self.task.outliers
        ordered = np.argsort(-model.sizes * ~model.background, kind="stable")[: (~model.background).sum()]
        if wanted is None or wanted >= len(ordered) or self.corrected:
            return np.zeros(model.count, dtype=bool)
        sizes = model.sizes[ordered]
        if outliers is None:
            few = sizes[wanted] < 0.7 * sizes[wanted - 1] and 4 * sizes[wanted:].sum() < sizes.sum()
        else:
            few = sizes[wanted:].sum() + (~model.kept).sum() < 1.3 * outliers
        return np.asarray(np.isin(np.arange(model.count), ordered[wanted:]) & few)

    def _settle(self, model: Mixture, surplus: BoolArray | None = None) -> None:
        """Judge every vertex by the final blocks."""
        surplus = surplus if surplus is not None and surplus.any() else np.zeros(model.count, dtype=bool)
        if model.evidence is None:
            model = model.fitted(1 if self.task.out_of_time else None)
        likeliest, self.log_odds[Cause.MISFIT] = measure_misfit(model)
        # A vertex that was left out, and fits a background block, belongs in it and not in a community.
        if (joining := ~model.kept & self._keepable() & model.background[likeliest]).any():
            beliefs = np.where(joining[:, None], one_hot(likeliest, model.count), model.beliefs)
            model = replace(model, kept=model.kept | joining, beliefs=beliefs).fitted()
        for cause, blocks in ((Cause.BACKGROUND, model.background), (Cause.SURPLUS, surplus)):
            self.log_odds[cause] = special.logit(np.clip(model.beliefs @ blocks, 0, 1 - 1e-6))
        self.model = replace(model, background=model.background | surplus)
