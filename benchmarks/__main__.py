"""Run the named benchmarks, or all of them, and write each to docs/figures/NAME.md."""

import importlib
import platform
from pathlib import Path

import click
import psutil

from .harness import ROOT

NAMES = sorted(
    path.stem for path in Path(__file__).parent.glob("*.py") if path.stem.endswith(("_accuracy", "_speed"))
)


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(NAMES))
def main(names: tuple[str, ...]) -> None:
    machine = (
        f"{psutil.cpu_count()} {platform.machine()} cores, {psutil.virtual_memory().total / 2**30:.0f} GiB, "
        f"{platform.system()}, Python {platform.python_version()}"
    )
    for name in names or NAMES:
        module = importlib.import_module(f"benchmarks.{name}")
        parts = [
            f"# {module.__doc__.splitlines()[0].rstrip('.')}\n",
            f"Written by `python -m benchmarks {name}` on {machine}.\n",
        ]
        for table in module.run():
            parts.append(table.markdown())
            click.echo(parts[-1])
        page = ROOT / "docs" / "figures" / f"{name}.md"
        page.parent.mkdir(exist_ok=True)
        page.write_text("\n".join(parts), encoding="utf-8")


if __name__ == "__main__":
    main()
