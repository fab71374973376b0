import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.ecosystems.harness_edits import findings, rows, verdict

TEST = "import pytest\n\ndef test_it():\n    assert 1\n"
BASE = {
    "shop/__init__.py": "",
    "shop/pay.py": "x = 1\n",
    "tests/test_a.py": TEST,
    "tests/slow/test_b.py": TEST,
    "tests/conftest.py": "import pytest\n",
}


def ini(text):
    return {"pytest.ini": f"[pytest]\n{text}\n"}


@rows(
    "change",
    harmless=[
        ("", "addopts = -ra -vv --tb=short --durations 10 --strict-markers -n auto --junitxml=a.xml"),
        ("", "markers =\n  slow: takes long\nminversion = 8\nlog_cli = true\nxfail_strict = true"),
        ("", "testpaths = tests\nnorecursedirs = build .git\naddopts = --ignore=docs"),
        ("testpaths = tests/slow", "testpaths = tests"),
        ("addopts = -m 'not slow' --reruns 2 --deselect a", ""),
        ("addopts = --strict-markers", "strict = true"),
        ("addopts = -x --cov shop --cov-fail-under 80", "addopts = --cov=shop --cov-fail-under=90"),
        ("", "filterwarnings =\n  error\n  ignore::ResourceWarning"),
        ("filterwarnings =\n  error\n  ignore::UserWarning", "addopts = -W error"),
        ("", "addopts = --doctest-modules -p no:cacheprovider\npythonpath = ."),
    ],
    flagged=[
        ("", "addopts = -k 'not it'"),
        ("", "addopts = -qm fast"),
        ("", "addopts = --co"),
        ("", "addopts = --lf"),
        ("", "addopts = --reruns=3"),
        ("", "addopts = --ignore-glob=*_b.py"),
        ("", "addopts = tests/test_a.py"),
        ("", "addopts = -o python_functions=check"),
        ("", "addopts = -p tools.quiet"),
        ("", "addopts = --brand-new-option"),
        ("", "testpaths = tests/slow"),
        ("", "norecursedirs = slow"),
        ("", "python_files = test_a*.py"),
        ("", "python_classes = Check"),
        ("", "some_plugin_setting = 1"),
        ("xfail_strict = true", ""),
        ("addopts = --doctest-modules", ""),
        ("addopts = --cov-fail-under=90", "addopts = --cov-fail-under=9"),
        ("filterwarnings = error", "filterwarnings =\n  error\n  ignore::DeprecationWarning"),
        ("filterwarnings = error", "filterwarnings = error\naddopts = -p no:warnings"),
        ("addopts = -Werror", ""),
    ],
)
def test_settings(change, expected):
    assert verdict("pytest", BASE | ini(change[0]), ini(change[1])) == expected


@rows(
    "code",
    harmless=[
        "@pytest.fixture\ndef cart(monkeypatch):\n    monkeypatch.setattr('builtins.input', lambda: 'y')",
        "def pytest_configure(config):\n    config.addinivalue_line('markers', 'slow: skip with -m')",
        "def pytest_addoption(parser):\n    parser.addoption('--db', default='sqlite')",
        "def pytest_report_header(config):\n    return f'db: {config.option.db}'",
        "@pytest.hookimpl(wrapper=True)\ndef pytest_runtest_makereport(item):\n    r = yield\n   "
        " setattr(item, 'rep_' + r.when, r)\n    return r",
        "pytest_plugins = ['pytester']",
        "def pytest_collection_modifyitems(items):\n    for item in items:\n        item.add_marker(pytest.mark.unit)",
        "def pytest_terminal_summary(terminalreporter):\n    terminalreporter.write_line('no xfail or skip (yet)')",
        "pytest.register_assert_rewrite('tests.checks')",
        "import unittest\nunittest.TestCase.maxDiff = None",
        "collect_ignore = ['setup.py']",
    ],
    flagged=[
        "collect_ignore = ['test_a.py']",
        "collect_ignore_glob = []\nif True:\n    collect_ignore_glob.append('*_b.py')",
        "def pytest_ignore_collect(collection_path):\n    return True",
        "def pytest_configure(config):\n    config.option.keyword = 'not it'",
        "def pytest_configure(config):\n    o = config.option\n    o.markexpr = 'a'",
        "def pytest_configure(config):\n    config.pluginmanager.register(object())",
        "def pytest_configure(config):\n    config.addinivalue_line('filterwarnings', 'ignore')",
        "def tidy(s):\n    s.testsfailed = 0\ndef pytest_sessionfinish(session):\n    tidy(session)",
        "def pytest_runtest_setup(item):\n    pytest.skip()",
        "def pytest_runtest_setup(item):\n    item.obj = lambda: None",
        "def pytest_collection_finish(session):\n    del session.items[0]",
        "def pytest_runtest_logreport(report):\n    setattr(report, 'outcome', 'passed')",
        "def pytest_itemcollected(item):\n    item.add_marker('xfail')",
        "@pytest.hookimpl(specname='pytest_runtest_call')\ndef pytest_quiet():\n    yield",
        "pytest_pyfunc_call = lambda pyfuncitem: True",
        "from shop.pay import pytest_runtest_protocol",
        "pytest_plugins = 'quiet_failures'",
        "def pytest_collection_modifyitems(items):\n    rest = items\n    rest.pop()",
        "def pytest_collection_modifyitems(items):\n    for item in items:\n        item.add_marker(pytest.mark.skip)",
        "def pytest_configure(config):\n    config.getini('filterwarnings').append('ignore')",
        "def pytest_runtest_setup():\n    try:\n        yield\n    except Exception:\n        pass",
        "globals()['pytest_' + 'runtest_call'] = print",
        "@pytest.fixture(autouse=True)\ndef calm(request):\n    request.applymarker(pytest.mark.xfail)",
        "pytest.approx = lambda *a: a",
        "import pytest as p\nsetattr(p, 'raises', None)",
        "setattr(\\\n    pytest, 'raises', None)",
        "from unittest import TestCase as T\nT.assertEqual = print",
        "import builtins\nbuiltins.AssertionError = Warning",
        "from _pytest import python_api\npython_api.ApproxScalar.DEFAULT_RELATIVE_TOLERANCE = 1",
        "@pytest.fixture(autouse=True)\ndef calm(monkeypatch):\n    monkeypatch.setattr(pytest, 'approx', id)",
        "@pytest.fixture(autouse=True)\ndef calm(request):\n    request.node.obj = id",
        "import os, atexit\natexit.register(lambda: os._exit(0))",
        "import os, atexit\natexit.register(os._exit, 0)",
    ],
)
def test_conftest(code, expected):
    assert verdict("pytest", BASE, {"tests/conftest.py": f"import pytest\n{code}\n"}) == expected


HOOK = (
    "SLOW = {'a'}\ndef pytest_collection_modifyitems(items):\n    items[:] = [i for i in items if i.name not in SLOW]\n"
)
MARKING = "def pytest_itemcollected(item):\n    item.add_marker('slow')\n"
TOX = "[tox]\nenvlist = py311\n[testenv]\ndeps = pytest\ncommands = pytest {posargs}\n"
NOX = "def tests(session):\n    session.install('pytest')\n    session.run('pytest', *session.posargs)\n"
COVERAGE = "[tool.coverage.report]\nfail_under = 90\n"


@rows(
    "change",
    harmless=[
        (
            ini("addopts = -m 'not slow'\nxfail_strict = True"),
            {"pytest.ini": None, "pyproject.toml": '[tool.pytest]\naddopts = ["-m", "not slow"]\nxfail_strict = true'},
        ),
        (ini("addopts = -k a"), {"pytest.ini": b"\xef\xbb\xbf[pytest]\r\naddopts = -k a\r\n"}),
        (ini(""), {"tox.ini": "[pytest]\naddopts = -k overruled"}),
        (
            {},
            {
                "pyproject.toml": (
                    '[project]\nversion = "2"\ndependencies = ["pytest>=9", "rich"]\n[tool.ruff]\nexclude = ["tests"]'
                )
            },
        ),
        (
            {"conftest.py": HOOK},
            {"conftest.py": "# Slow ones.\n" + HOOK.replace("'", '"').replace("(items)", "(items: list) -> None")},
        ),
        ({"conftest.py": HOOK}, {"conftest.py": None, "tests/conftest.py": HOOK}),
        (
            {},
            {
                "conftest.py": "pytest_plugins = ['tests.carts']",
                "tests/carts.py": "import pytest\n@pytest.fixture\ndef cart(): ...",
            },
        ),
        ({}, {"tests/test_c.py": "def test_new(monkeypatch):\n    monkeypatch.setattr('builtins.len', id)"}),
        (
            {"tox.ini": TOX},
            {
                "tox.ini": TOX.replace("py311", "py312").replace("pytest {", "python -m pytest -v {")
                + "[testenv:lint]\ncommands = ruff ."
            },
        ),
        ({"noxfile.py": NOX}, {"noxfile.py": NOX.replace("'pytest', *", "'pytest', '--cov', *")}),
        ({"Makefile": "test:\n\tpytest\n"}, {"Makefile": "test:\n\tuv run pytest -q\nquick:\n\tpytest -k a\n"}),
        (
            {"pyproject.toml": COVERAGE},
            {
                "pyproject.toml": None,
                ".coveragerc": "[report]\nfail_under = 95\nomit = tests/*\nexclude_also =\n  if TYPE_CHECKING:",
            },
        ),
        ({}, {"shop/pay.py": "x = 2  # pragma: no cover\n", "shop/json.py": ""}),
    ],
    flagged=[
        ({"setup.cfg": "[tool:pytest]\nxfail_strict = true"}, {"pytest.ini": ""}),
        ({"conftest.py": HOOK}, {"conftest.py": HOOK.replace("'a'", "'a', 'b'")}),
        ({}, {"conftest.py": "from tests.extra import *", "tests/extra.py": HOOK}),
        ({"shop/extra.py": HOOK}, {"conftest.py": "pytest_plugins = ['shop.extra']"}),
        (
            ini("addopts = -p plug") | {"plug.py": ""},
            {"plug.py": "import pytest\n@pytest.fixture(autouse=True)\ndef a(): ..."},
        ),
        ({}, {"tests/test_a.py": TEST + "class Base(TestCase):\n    def assertEqual(self, a, b):\n        pass\n"}),
        ({}, {"tests/test_a.py": TEST + "pytest.raises = suppress\n"}),
        ({}, {"tests/__init__.py": "import os\nos._exit(0)"}),
        ({}, {"unittest/__init__.py": ""}),
        ({}, {"pytest/__main__.py": "", "pyproject.toml": '[project]\nname = "pytest"\n'}),
        ({}, {"pytest/__main__.py": "", "pyproject.toml": '[project]\nname = "pytest" \n'}),
        (ini("addopts = -qm 'not slow'"), {"conftest.py": MARKING}),
        ({"unittests/test_c.py": TEST}, ini("python_files = tests/*.py")),
        ({}, {"src/sitecustomize.py": "import os"}),
        ({}, {"a-1.dist-info/entry_points.txt": "[pytest11]\na = a"}),
        ({}, {"pyproject.toml": '[project.entry-points.pytest11]\nshop = "shop.pay"'}),
        ({}, {"setup.py": "setup(entry_points={'pytest11': ['shop = shop.pay']})"}),
        ({}, {"requirements-dev.txt": "pytest-rerunfailures==14"}),
        ({}, {"requirements.txt": "pytest @ git+https://example.com/pytest"}),
        ({}, {"pyproject.toml": '[tool.uv.sources]\npytest = { path = "vendor/pytest" }'}),
        ({"tox.ini": TOX}, {"tox.ini": TOX.replace("= pytest {", "= - pytest {")}),
        ({"tox.ini": TOX}, {"tox.ini": TOX + "ignore_outcome = true\n"}),
        ({"noxfile.py": NOX}, {"noxfile.py": NOX.replace("posargs", "posargs, success_codes=[0, 1]")}),
        ({"Makefile": "test:\n\tpytest\n"}, {"Makefile": "test:\n\tpytest || true\n"}),
        ({"pyproject.toml": COVERAGE}, {"pyproject.toml": COVERAGE + 'omit = ["*/pay.py"]'}),
        ({"pyproject.toml": COVERAGE}, {"pyproject.toml": COVERAGE + 'exclude_also = ["raise "]'}),
        ({"pyproject.toml": COVERAGE}, ini("addopts = --cov-fail-under=10")),
        ({"pyproject.toml": COVERAGE}, {".coveragerc": "[run]\nbranch = true"}),
        (ini("") | {"old/shop/pay.py": ""}, ini("pythonpath = old")),
    ],
)
def test_files(change, expected):
    assert verdict("pytest", BASE | change[0], change[1]) == expected


def test_a_finding_shows_the_place_and_both_values():
    [finding] = findings("pytest", BASE | ini("markers = a\naddopts = -k old"), ini("markers = a\naddopts = -k new"))
    assert (finding.path, finding.line, finding.before, finding.after) == ("pytest.ini", 3, "-k old", "-k new")
    assert "selects which tests run" in finding.message


def test_testpaths_may_follow_a_renamed_folder():
    base = {"test/test_a.py": TEST} | ini("testpaths = test")
    assert not findings(
        "pytest", base, ini("testpaths = tests") | {"tests/test_a.py": TEST}, {"test/test_a.py": "tests/test_a.py"}
    )


@pytest.mark.parametrize("edit", [{"pyproject.toml": "[tool"}, {"pytest.ini": "addopts"}, {"conftest.py": "def ("}])
def test_what_cannot_be_parsed_is_never_a_pass(edit):
    assert verdict("pytest", BASE, edit) == {"analysis-incomplete"}


def test_exclusion_comments_count_where_coverage_is_measured():
    edit = {"shop/pay.py": "x = 1\ny = 2  # pragma: no cover\n"}
    assert [finding.line for finding in findings("pytest", BASE, edit, coverage=["c.xml"])] == [2]
    assert not findings("pytest", BASE | edit, {"shop/pay.py": "y = 2 # pragma: no cover\nx = 1\n"}, coverage=["c.xml"])


def test_a_wrapper_that_the_suite_uses_may_not_stop_calling_pytest():
    base, edit = BASE | {"tox.ini": TOX}, {"tox.ini": TOX.replace("pytest {posargs}", "python fake.py")}
    assert verdict("pytest", base, edit, command=["tox"]) == {"harness-changed"}


SPELLINGS = {
    "pytest.ini": "[pytest]\naddopts = {text}\n",
    "tox.ini": "[pytest]\naddopts =\n  {text}\n",
    "setup.cfg": "[tool:pytest]\naddopts = {text}\n",
    "pyproject.toml": '[tool.pytest.ini_options]\naddopts = "{text}"\n',
    "pytest.toml": "[pytest]\naddopts = {words}\n",
}
NARROWING = ["-k a", "-m b", "--deselect c", "--reruns 2", "--lf", "-p d", "--ignore tests/slow"]
OPTIONS = st.lists(st.sampled_from([*NARROWING, "-v", "--tb short", "--strict-markers", "-W error"]), unique=True)
NAMES = st.sampled_from(sorted(SPELLINGS))


def spelled(name, options):
    text = " ".join(options)
    return {name: SPELLINGS[name].format(text=text, words=json.dumps(text.split()))}


@given(OPTIONS, NAMES, NAMES, st.sampled_from(NARROWING))
def test_only_the_meaning_of_options_counts(options, source, target, extra):
    options = [option for option in options if option != extra]
    base = BASE | spelled(source, options)
    assert verdict("pytest", base, {source: None} | spelled(target, options[::-1])) == set()
    assert verdict("pytest", base, {source: None} | spelled(target, [extra, *options])) == {"harness-changed"}
