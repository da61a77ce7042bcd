"""How Sphinx builds the manual as a site: `make site`."""

from importlib.metadata import version as installed_version

project = "subnom-db"
release = installed_version(project)
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx_click"]

html_theme = "furo"
html_title = f"{project} {release}"
html_show_copyright = False

myst_heading_anchors = 3
# Docstrings put names between single backticks, as Markdown does.
default_role = "literal"
autodoc_member_order = "bysource"
autodoc_typehints = "none"
# Pygments has no lexer for parts of today's Cypher.
suppress_warnings = ["misc.highlighting_failure"]


def _escape_asterisks(app, context, lines):
    """A command's help is plain text, in which Sphinx would take `0 3 * * *` for emphasis."""
    lines[:] = [line.replace("*", r"\*") for line in lines]


def setup(app):
    app.connect("sphinx-click-process-description", _escape_asterisks)
    app.connect("sphinx-click-process-options", _escape_asterisks)
