"""A setting is described once, and reaches Python, the command line and HTTP alike."""

import inspect
from dataclasses import fields

import networkx
import pytest

import subnom_db
from subnom_db.api.database import Database
from subnom_db.cli import clean, expand, nominate
from subnom_db.model.cleaning import CleanRequest, CleanSettings
from subnom_db.model.errors import InputError, LimitError, NotFoundError
from subnom_db.model.requests import (
    AlignRequest,
    ExpandRequest,
    NominateRequest,
    QuerySettings,
    settings_of,
)
from subnom_db.service.routes import cleaning, queries

QUESTIONS = {
    "nominate": (NominateRequest, nominate.nominate, queries.NewQuery),
    "expand": (ExpandRequest, expand.expand, queries.NewExpansion),
    "align": (AlignRequest, expand.align, queries.NewAlignment),
}


@pytest.mark.parametrize("name", QUESTIONS)
def test_every_interface_offers_each_setting_with_its_default(name):
    request, command, body = QUESTIONS[name]
    for setting in settings_of(request):
        for function in getattr(subnom_db, name), getattr(Database, name):
            assert inspect.signature(function).parameters[setting.name].default == setting.default
            assert setting.help in function.__doc__
        assert setting.help in [option.help for option in command.params if option.name == setting.name]
        assert body.model_fields[setting.name].default == setting.default


def test_every_interface_offers_each_setting_of_a_cleaning():
    for setting in settings_of(CleanRequest):
        for function in Database.clean, Database.add_job:
            assert inspect.signature(function).parameters[setting.name].default == setting.default
        assert setting.help in [option.help for option in clean.clean.params if option.name == setting.name]
        assert cleaning.NewCleaning.model_fields[setting.name].default == setting.default
    assert list(CleanRequest.__annotations__) == [each.name for each in fields(CleanSettings)]


def test_some_question_takes_each_described_setting():
    taken = {setting.name for request, *_ in QUESTIONS.values() for setting in settings_of(request)}
    assert taken == {each.name for each in fields(QuerySettings) if each.metadata}


@pytest.mark.parametrize(
    ("settings", "error", "words"),
    [
        ({"tpo": 3}, NotFoundError, "Did you mean top"),
        ({"exact": True}, NotFoundError, "no setting of this question"),
        ({"top": 0}, InputError, "`top` must be at least 1"),
        ({"top": 100_001}, LimitError, "`top` can be at most 100,000"),
        ({"seed": "one"}, InputError, "seed"),
    ],
)
def test_a_wrong_setting_is_named(settings, error, words):
    with pytest.raises(error, match=words):
        subnom_db.expand(networkx.path_graph(5), [0], **settings)
