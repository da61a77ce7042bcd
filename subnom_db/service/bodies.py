"""The bodies of HTTP requests, made from the settings that they take."""

from typing import Annotated, Any, get_args

from pydantic import Field, create_model

from ..model.requests import Setting, settings_of
from .context import Body, Cypher, Text
from .limits import MAX_EXAMPLE_VERTICES, MAX_FEATURES

_Columns = Annotated[list[Text], Field(max_length=MAX_FEATURES)]
_FIELD_TYPES = {
    str: Text,
    str | None: Text | None,
    tuple[str, ...]: _Columns,
    tuple[str, ...] | None: _Columns | None,
    tuple[tuple[str, str], ...]: Annotated[list[tuple[Text, Text]], Field(max_length=MAX_EXAMPLE_VERTICES)],
}


def settings_body(request: type) -> Any:
    """A body with a field for each setting that `request` takes."""
    described: dict[str, Any] = {
        each.name: (_field_type(each), Field(default=each.default, description=_description(each)))
        for each in settings_of(request)
    }
    return create_model(request.__name__, __base__=Body, **described)


def _field_type(setting: Setting) -> Any:
    if setting.is_cypher:
        return Cypher | None
    if setting.bounds is None:
        return _FIELD_TYPES.get(setting.type, setting.type)
    kind, *others = get_args(setting.type) or [setting.type]
    number: Any = Annotated[kind, Field(ge=setting.bounds[0], le=setting.bounds[1])]
    return number | others[0] if others else number


def _description(setting: Setting) -> str:
    return setting.help + " Needs --allow-cypher." * setting.is_cypher
