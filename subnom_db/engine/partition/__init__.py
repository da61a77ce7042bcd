"""Estimating the blocks of a graph that came without any.

docs/methods/partition.md describes the methods. `estimate` is the way in. It prepares `inputs`, and grows a
`tree` by splitting each block with `communities` or `mixtures`. The default method rests on `modularity`,
`description_length` and `levels`, which work on the matrices of `csr`.
"""
