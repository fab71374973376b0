"""The oracle for Django: the checks of `python_django.txt`, run with its real assertions, client and database."""

from itertools import permutations
from pathlib import Path

import django
import pytest
from django.conf import settings
from django.test import TransactionTestCase
from django.test.utils import setup_test_environment, teardown_test_environment

from tests.compare.oracle import test_python as plain
from tests.compare.oracle.pairs import SEEDS, audit
from tests.compare.samples import sections
from tests.ecosystems.source_edits import Sample

FOR_VALUES = """
from django import forms
from django.db import connection
from django.http import HttpResponse, HttpResponseRedirect, StreamingHttpResponse
from django.template.loader import render_to_string
from django.test import Client, override_settings
from django.urls import re_path

__name__ = "values"

def served(respond, **options):
    class Routes:
        urlpatterns = [
            re_path('^start$', lambda request: respond()),
            re_path('^gone', lambda request: HttpResponse(status=410)),
            re_path('', lambda request: HttpResponse()),
        ]
    Served.routes = Routes
    return Client().get('/start', **options)

def rendered(*names):
    return served(lambda: HttpResponse(''.join(map(render_to_string, names))))

def queries(count):
    for _ in range(count):
        connection.cursor().execute('select 1')

def form(**errors):
    made = type('Form', (forms.Form,), {name: forms.CharField(required=False) for name in 'ab'})({})
    for name, messages in errors.items():
        made.add_error(name, messages)
    return made

def formset(*errors):
    rows = [form(a=each) for each in errors]
    return SimpleNamespace(is_bound=True, forms=rows, total_form_count=lambda: len(rows))
"""
SAMPLE = Sample(
    "django",
    "tests/test_it.py",
    "import json\nfrom django.test import TestCase\nimport shop\nCODE\n",
    "class TestIt(TestCase):\n    def test_it(self):\nCODE",
    {"shop.py": plain.PRODUCT},
)


class Served:
    """As middleware, it routes each request to the value that is being tried."""

    routes = None

    def __init__(self, respond):
        self.respond = respond

    def __call__(self, request):
        request.urlconf = self.routes
        return self.respond(request)


class Family(plain.Family):
    test_case = TransactionTestCase
    definitions = f"{plain.Family.definitions}from {__name__} import Served\n{FOR_VALUES}"

    def audit(self, checks):
        passing = self.passing(checks)
        assert any(passing.values())
        return audit(SAMPLE, passing, self.breaks)


FAMILIES = {
    name: Family(text) for name, text in sections(Path(__file__).with_name("python_django.txt").read_text(), "##")
}


@pytest.fixture(scope="module", autouse=True)
def _django():
    if not settings.configured:
        loader = ("django.template.loaders.locmem.Loader", {"a.html": "a", "b.html": "b"})
        settings.configure(
            DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
            MIDDLEWARE=[f"{__name__}.Served"],
            ROOT_URLCONF=__name__,
            TEMPLATES=[
                {"BACKEND": "django.template.backends.django.DjangoTemplates", "OPTIONS": {"loaders": [loader]}}
            ],
            LOGGING_CONFIG=None,
            TIME_ZONE=None,  # Otherwise Django sets that of the whole process.
            USE_TZ=False,
        )
        django.setup()
    setup_test_environment()
    yield
    teardown_test_environment()


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", FAMILIES)
def test_no_value_refutes_a_proof(name, seed):
    result = FAMILIES[name].audit(FAMILIES[name].checks(seed))

    assert result.wrong == []
    assert result.proved


@pytest.mark.parametrize("name", FAMILIES)
def test_spellings_of_one_check_prove_each_other(name):
    family = FAMILIES[name]
    for spellings in family.same:
        result = family.audit(spellings)
        assert result.wrong == []
        assert result.proved == list(permutations(map(family.body, spellings), 2))
