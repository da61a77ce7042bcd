"""Graphs as plain values, to compare."""


def edges(reading_or_graph):
    graph = getattr(reading_or_graph, "graph", reading_or_graph)
    ends = zip(graph.ids[graph.sources], graph.ids[graph.targets], strict=True)
    pairs = [pair if graph.directed else sorted(pair) for pair in ends]
    return sorted((*pair, weight) for pair, weight in zip(pairs, graph.weights.tolist(), strict=True))


def blocks(reading):
    ids = reading.graph.ids
    return {
        "/".join(path): sorted(ids[members]) for path, members in reading.hierarchy.blocks.items() if path
    }


def column(graph, name):
    values = [None if value != value else value for value in graph.properties[name].tolist()]
    return dict(zip(graph.ids, values, strict=True))
