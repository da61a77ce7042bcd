"""Every public function has a real signature, and a docstring that describes it with an example."""

import inspect
import re
from typing import Unpack, get_origin

import pytest

import subnom_db

EXPORTED = {name: getattr(subnom_db, name) for name in subnom_db.__all__}
FUNCTIONS = {name: each for name, each in EXPORTED.items() if inspect.isfunction(each)} | {
    f"Database.{name}": each
    for name, each in vars(subnom_db.Database).items()
    if inspect.isfunction(each) and not name.startswith("_")
}


def section(docstring, heading):
    found = re.search(rf"^{heading}\n-+\n(.*?)(?=^\w[\w ]*\n-{{4,}}\n|\Z)", docstring, re.M | re.S)
    return found[1] if found else ""


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_public_function_has_a_real_signature_and_a_full_docstring(name):
    function = FUNCTIONS[name]
    signature, docstring = inspect.signature(function), inspect.getdoc(function) or ""
    parameters = list(signature.parameters.values())[name.startswith("Database.") :]
    headings = re.findall(r"^\S.*", section(docstring, "Parameters"), re.M)
    described = {word for line in headings for word in re.findall(r"\w+", line.partition(" : ")[0])}
    packed = [each for each in parameters if each.kind is each.VAR_KEYWORD]
    faults = [
        f"**{each.name} names no keywords" for each in packed if get_origin(each.annotation) is not Unpack
    ]
    faults += [f"{each.name} is not described" for each in parameters if each.name not in described]
    faults += [f"{each} is no parameter" for each in described - {each.name for each in parameters}]
    returns = section(docstring, "Returns") or section(docstring, "Yields")
    if signature.return_annotation is not None and not returns:
        faults.append("no Returns")
    if ">>>" not in section(docstring, "Examples"):
        faults.append("no Examples")
    assert not faults


@pytest.mark.parametrize("name", [name for name, each in EXPORTED.items() if inspect.isclass(each)])
def test_a_public_class_says_what_it_is(name):
    """A dataclass with no docstring is given its signature as one."""
    assert not (EXPORTED[name].__doc__ or f"{name}(").startswith(f"{name}(")
