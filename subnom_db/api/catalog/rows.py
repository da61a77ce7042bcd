"""Write any list of results to a table file."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any


def export_rows(rows: Sequence[Mapping[str, Any]], columns: Sequence[str], path: Path) -> list[Path]:
    from ...loaders.writers import write_tables

    table = {name: [row[name] for row in rows] for name in columns}
    return list(write_tables({"rows": table}, path, replace=False))
