"""Cleaning: a stochastic block model that is robust to outlying vertices, after SubSearch (Bianco, 2024).

docs/methods/cleaning.md describes the method. `clean` is the way in. The modules, lowest first:

| Job | Modules |
| --- | --- |
| The graph, and the request | `links`, `task` |
| Fitting blocks | `clustering`, `propagation`, `mixture`, `merging` |
| Evidence against vertices | `misfit`, `spam`, `dense`, `rings`, `roles`, `background` |
| The cost of SubSearch | `blocks`, `residual` |
| The methods | `search` and `starts` for the default, and `baselines` for Bianco's own |
| The result | `clean`, `reasons`, `plot`, `drift`, `estimator` |
"""
