"""Reddit: the graph of a subreddit in a period, its Δs, and tracking where its people went.

docs/methods/reddit.md describes the methods. The modules, lowest first:

| Job | Modules |
| --- | --- |
| One block | `layout`, `paper_graph`, `activity_statistics`, `profile` |
| Which later subreddit is this one? | `structure`, `comembership`, `members`, `calibration`, `transition` |
| Where did its accounts write next? | `cohort`, `forecast`, `moves`, `flow` |
| Tracking | `presence`, `timeline`, `course`, `tracking`, `wording` |
| The Δs of `nominate` | `delta`, and the paper's own in `network` and `quotient` |
"""
