"""SubSearch as a scikit-learn estimator."""

from typing import Any, Self

from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import validate_data

from ...model.cleaning import CleanSettings, Method
from ...model.errors import InputError
from .clean import clean_adjacency


class SubSearch(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """A stochastic block model that is robust to outlying vertices (Bianco, 2024).

    Whatever is None is chosen from the data.

    Parameters
    ----------
    communities : how many there are.
    outliers : the fraction of the vertices to leave out, from 0 to 0.5.
    degree_correction : whether degrees may vary within a community, so that hubs are no outliers.
    method : "default", or one of Bianco's own: "annealing", "filtering" or "pruning".
    starts : the most starts of the default method.
    time_limit : seconds after which the search ends with the best result so far.
    random_state : a seed, or a NumPy `RandomState`.

    Attributes
    ----------
    labels_ : (n,) each vertex's community, -1 for an outlier, or -2 if it has too few links to be placed.
    connectivity_ : (K, K) the estimated chance of an edge between two communities.
    sizes_ : (K,) the sizes of the communities, largest first.
    outliers_ : the rows of the outliers, highest score first.
    doubtful_ : the last of those, which may well be ordinary.
    scores_, reasons_ : (n,) how badly each vertex fits, and why an outlier is one.
    cost_, bound_ : ‖A_S − Q̂(S)‖ and the bound of equation (1).
    cleaning_ : the whole `Cleaning`, which `plot_cleaning` takes.

    Examples
    --------
    >>> import numpy as np
    >>> chances = np.kron([[0.8, 0.1], [0.1, 0.8]], np.ones((40, 40)))
    >>> chances[0] = 1  # Vertex 0 links to everyone.
    >>> model = SubSearch().fit(np.triu(np.random.default_rng(0).random((80, 80)) < chances, 1))
    >>> model.outliers_.tolist(), model.sizes_.tolist()
    ([0], [40, 39])

    References
    ----------
    Bianco (2024). SubSearch: robust estimation and outlier detection for stochastic block models via
    subgraph search.
    """

    def __init__(
        self,
        communities: int | None = None,
        outliers: float | None = None,
        *,
        degree_correction: bool | None = None,
        method: Method = "default",
        starts: int | None = None,
        time_limit: float | None = None,
        random_state: Any = 0,
    ) -> None:
        self.communities = communities
        self.outliers = outliers
        self.degree_correction = degree_correction
        self.method = method
        self.starts = starts
        self.time_limit = time_limit
        self.random_state = random_state

    def fit(self, X: Any, y: None = None) -> Self:
        """Fit to an adjacency matrix, sparse or dense. It is directed if not symmetric or triangular."""
        adjacency = validate_data(self, X, accept_sparse="csr", ensure_min_samples=2, ensure_min_features=2)
        if adjacency.shape[0] != adjacency.shape[1]:
            raise InputError(f"An adjacency matrix must be square; this one is {adjacency.shape}.")
        options = self.get_params()
        state = options.pop("random_state")
        seed = state if isinstance(state, int) else int(check_random_state(state).randint(2**31 - 1))
        found = self.cleaning_ = clean_adjacency(adjacency, CleanSettings(**options, seed=seed))
        self.labels_, self.connectivity_, self.sizes_ = found.labels, found.connectivity, found.sizes
        self.outliers_, self.scores_, self.reasons_ = found.outliers, found.scores, found.reasons
        self.doubtful_ = found.outliers[found.is_doubtful[found.outliers]]
        self.cost_, self.bound_ = found.cost, found.bound
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.sparse = True
        return tags
