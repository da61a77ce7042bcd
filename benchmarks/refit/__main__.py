"""Refit the named groups of numbers, or all of them, and write them to subnom_db/engine/fitted.py."""

import importlib
import json
from pathlib import Path

import click

from subnom_db.engine import fitted

GROUPS = sorted(path.stem for path in Path(__file__).parent.glob("[a-z]*.py"))
HEADER = '''"""The numbers that were fitted to data, by model and name.

`python -m benchmarks.refit` writes this file.
"""

NUMBERS: dict[str, dict[str, float]] = '''


def write(numbers: dict[str, dict[str, float]]) -> None:
    def entries(model: dict[str, float]) -> str:
        rounded = {name: float(f"{value:.3g}") for name, value in model.items()}
        return "".join(f"        {json.dumps(name)}: {value},\n" for name, value in rounded.items())

    models = "".join(f'    "{name}": {{\n{entries(model)}    }},\n' for name, model in numbers.items())
    Path(fitted.__file__).write_text(f"{HEADER}{{\n{models}}}\n", encoding="utf-8")


@click.command(help=__doc__)
@click.argument("groups", nargs=-1, type=click.Choice(GROUPS))
def main(groups: tuple[str, ...]) -> None:
    for group in groups or GROUPS:
        # A later group is fitted on top of the earlier ones' new numbers.
        fitted.NUMBERS.update(importlib.import_module(f"benchmarks.refit.{group}").refit())
        write(fitted.NUMBERS)


if __name__ == "__main__":
    main()
