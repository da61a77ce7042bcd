"""The group of commands. They are imported only when called, so that `--help` is instant."""

import sys
from importlib import import_module
from typing import Any

import click

# name: (module:attribute, summary), under the heading that `--help` shows.
COMMANDS = {
    "Start": {
        "demo": ("demo:demo", "Load sample data and run a first query."),
        "load": ("load:load", "Load a graph, a connectome, Reddit dumps or Neo4j data."),
        "serve": ("serve:serve", "Serve the review pages and the HTTP API."),
        "tokens": ("serve:tokens", "Make, list or revoke reviewers' tokens."),
    },
    "Search": {
        "nominate": ("nominate:nominate", "Rank subgraphs by how like an example they are."),
        "expand": ("expand:expand", "Find more members of a group, from a few."),
        "align": ("expand:align", "Pair the vertices of two graphs or blocks."),
        "rule": ("explain:rule", "Say what a case is an instance of, in words and as a pattern."),
        "explain": ("explain:explain", "Say why a nomination matches, vertex by vertex."),
        "partition": ("partition:partition", "Estimate a hierarchy of blocks."),
        "deltas": ("learn:deltas", "List the Δs."),
        "learn": ("learn:learn", "Fit a Δ from pairs that are known to match."),
    },
    "Review": {
        "review": ("review:review", "Answer a few questions to sharpen a ranking."),
        "verdict": ("verdict:verdict", "Record a verdict from a script or a table."),
        "verdicts": ("verdict:verdicts", "List a query's verdicts."),
        "plan": ("plan:plan", "Work out how many questions are worth asking."),
    },
    "Reddit": {
        "track": ("track:track", "Follow a subreddit, and find where it went."),
        "changes": ("track:changes", "List the subreddits that vanished, fell or moved lately."),
        "sweep": ("track:sweep", "List the likely renames between two periods."),
        "watch": ("track:watch", "Keep a watchlist of subreddits."),
        "lineage": ("track:lineage", "Confirm, reject or list renames."),
        "unload": ("load_reddit:unload", "Take back the last load into a Reddit graph."),
        "unpack": ("track:unpack", "Give a packed graph nodes, for Cypher."),
        "train": ("train:train", "Train a Graph Matching Network."),
    },
    "Clean": {
        "clean": ("clean:clean", "Find outliers and fit a block model without them."),
        "runs": ("clean:runs", "List or show cleaning runs."),
        "jobs": ("jobs:jobs", "Schedule cleaning and watchlists."),
    },
    "Stored data": {
        "graphs": ("catalog:graphs", "List graphs."),
        "blocks": ("catalog:blocks", "List the blocks under an address."),
        "queries": ("catalog:queries", "List queries."),
        "show": ("catalog:show", "Print a query's ranking."),
        "models": ("learn:models", "List or remove learned models."),
        "export": ("export:export", "Write a graph, a block or a query to a file."),
        "refresh": ("own:refresh", "Bring a graph up to date from its Cypher or files."),
        "browse": ("own:browse", "Print Cypher that shows results in Neo4j Browser."),
        "write-back": ("own:write_back", "Put results on your own nodes."),
        "take-back": ("own:take_back", "Remove them again."),
        "drop": ("catalog:drop", "Remove a graph, a hierarchy or a query."),
        "db": ("db:db", "Start, stop, check, back up or restore the database."),
    },
    "Measure": {
        "simulate": ("simulate:simulate", "Draw graphs from block models."),
        "evaluate": ("evaluate:evaluate", "Measure rankings against a known truth."),
    },
}
_TARGETS = {name: target for section in COMMANDS.values() for name, (target, _) in section.items()}


class Subnom(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_TARGETS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _TARGETS:
            return None
        _import_driver_without_pandas()
        module, attribute = _TARGETS[cmd_name].split(":")
        command: click.Command = getattr(import_module(f".{module}", __package__), attribute)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, section in COMMANDS.items():
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(10), summary) for name, (_, summary) in section.items()])

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[Any]:
        from click.shell_completion import CompletionItem

        return [CompletionItem(name) for name in _TARGETS if name.startswith(incomplete)]

    def invoke(self, ctx: click.Context) -> Any:
        from .terminal import failures_as_messages, notes_and_progress

        with failures_as_messages(), notes_and_progress():
            return super().invoke(ctx)


@click.group(cls=Subnom, name="subnom", context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="subnom-db")
def main() -> None:
    """Query by example for networks: point at a subgraph, and get the most similar ones."""


def _import_driver_without_pandas() -> None:
    """The driver imports pandas whenever it is installed, which doubles a command's start-up time."""
    if "pandas" not in sys.modules:
        sys.modules["pandas"] = None  # type: ignore[assignment]
        try:
            import_module("neo4j")
        finally:
            del sys.modules["pandas"]
