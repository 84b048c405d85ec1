"""A result is kept only under a key that covers all the code that made it, as it was then."""

import importlib
import os
import pickle
import py_compile
import sys

import pytest

import audit
from audit.engine.session import open_runner
from audit.execution.ray.code_bundle import CodeBundle
from audit.jobs.lineage import Lineage, Step
from audit.jobs.probing import probing
from audit.user_code import loading
from audit.user_code.imports import loaded_modules, sources
from audit.user_code.loading import CodeFinder
from tests.audit.material import cached_files, plan_of, small_audit

BY_PATH = (
    "spec = importlib.util.spec_from_file_location('any', Path(__file__).with_name('helper.py'))\n"
    "    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))\n"
    "    return module.VALUE"
)
UNSEEN = "pickle.loads(b'chelper\\nVALUE\\n.')"
HEAD = "import importlib.util, pickle, runpy\nfrom pathlib import Path\n"


@pytest.fixture(autouse=True)
def own_imports(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.path", list(sys.path))
    yield
    for name, path in loaded_modules().items():
        if path.is_relative_to(tmp_path):
            del sys.modules[name]


def save(path, text):
    """Within the same second, as far as a .pyc file can tell."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    os.utime(path, (1e9, 1e9))
    importlib.invalidate_caches()


def found(folder, *depends):
    return CodeFinder(folder, depends)("mine.py:f")


@pytest.mark.parametrize(
    ("body", "helper", "is_narrow"),
    [
        ("import helper; return helper.VALUE", "helper.py", True),
        ("return importlib.import_module('helper').VALUE", "helper.py", True),
        ("return __import__('helper').VALUE", "helper.py", True),
        (
            "from importlib import import_module as get; return get('helper').VALUE",
            "helper.py",
            True,
        ),
        ("return importlib.import_module('.one', package='steps').VALUE", "steps/one.py", True),
        ("return importlib.import_module(f'steps.{1}').VALUE", "steps/1.py", True),
        ("return importlib.import_module('step_' + str(1)).VALUE", "step_1.py", True),
        ("return importlib.import_module('REPLEH'[::-1].lower()).VALUE", "helper.py", False),
        ("return next(map(__import__, ['helper'])).VALUE", "helper.py", False),
        (BY_PATH, "helper.py", True),
        (
            "return runpy.run_path(Path(__file__).with_name('helper.py'))['VALUE']",
            "helper.py",
            True,
        ),
        (f"return VALUE\nVALUE = {UNSEEN}", "helper.py", True),
    ],
)
def test_the_key_follows_a_module_however_it_is_imported(tmp_path, body, helper, is_narrow):
    save(tmp_path / "mine.py", f"{HEAD}def f():\n    {body}")
    keys = []
    for value in 1, 2, 1:
        save(tmp_path / helper, f"VALUE = {value}")
        if not keys:
            py_compile.compile(tmp_path / helper)
        code = found(tmp_path)
        assert code() == value
        code.check()
        assert found(tmp_path).sha256 == code.sha256
        keys.append(code.sha256)
    assert keys[0] == keys[2] != keys[1]
    save(tmp_path / "unrelated.py", "")
    assert (found(tmp_path).sha256 == keys[0]) == is_narrow


def test_relative_imports_are_followed(tmp_path):
    save(tmp_path / "top/inner/mine.py", "from . import near\nfrom ..far import VALUE")
    for name in "inner/near.py", "far.py", "unrelated.py":
        save(tmp_path / "top" / name, "")
    assert {path.stem for path in sources(tmp_path / "top/inner/mine.py")} == {
        "mine",
        "near",
        "far",
    }


def test_a_module_that_only_a_job_shows_must_be_declared(tmp_path):
    save(tmp_path / "mine.py", f"{HEAD}def f(): return {UNSEEN}")
    save(tmp_path / "helper.py", "VALUE = 1")
    (code := found(tmp_path))()
    with pytest.raises(audit.InputError, match=r"helper\.py.*audit\.depends"):
        code.check()
    save(tmp_path / "helper.py", "VALUE = 2")
    code = found(tmp_path, "helper.py")
    assert code() == 2
    code.check()


def test_a_worker_or_node_refuses_code_that_was_saved_after_it_was_hashed(tmp_path):
    save(tmp_path / "mine.py", "def f(): return 1")
    code = (find := CodeFinder(tmp_path))("mine.py:f")
    save(tmp_path / "mine.py", "def f(): return 2")
    assert code() == 1
    code.check()
    with pytest.raises(audit.InputError, match=r"mine\.py was saved"):
        CodeBundle.of(find)
    loading._loaded.clear()  # As in a new process.
    with pytest.raises(audit.InputError, match=r"mine\.py was saved"):
        code()


@pytest.mark.parametrize(
    ("saved", "use", "workers"),
    [("helper.py", "import helper", 2), ("rate.txt", "path.write_text('1')", 1)],
)
def test_nothing_is_kept_of_a_job_that_met_a_newer_file(tmp_path, cache, saved, use, workers):
    save(tmp_path / saved, "1")
    body = f"path = Path(__file__).with_name({saved!r}); path.write_text('22'); {use}"
    save(tmp_path / "mine.py", f"{HEAD}def f(*_): {body}")
    depends = [tmp_path / saved] if saved == "rate.txt" else []
    settings = small_audit(tmp_path, methods=[f"{tmp_path}/mine.py:f"], depends=depends)
    plan = plan_of(settings | {"learner": {"epochs": 1}})
    job = probing(plan.setup, Lineage.through(0, "original", Step(plan.specs[-1])))
    with (
        pytest.raises(audit.InputError, match=f"{saved} was saved"),
        open_runner(plan, workers, False) as runner,
    ):
        runner.ensure([job])
    assert list(cached_files(cache)) == [f"{job.needs[0].key}.safetensors"]


def test_an_installed_library_is_not_crawled_wherever_it_is(tmp_path):
    for name in "library/__init__.py", "homemade/__init__.py":
        save(tmp_path / "target" / name, "")
    save(tmp_path / "target/library-1.dist-info/RECORD", "library/__init__.py,,\n")
    save(tmp_path / "target/homemade.egg-info/SOURCES.txt", "homemade/__init__.py\n")
    save(tmp_path / "layer/site-packages/layered/__init__.py", "")
    sys.path += [str(tmp_path / "target"), str(tmp_path / "layer/site-packages")]
    save(tmp_path / "code/mine.py", "import layered, library, homemade")
    assert {path.parent.name for path in sources(tmp_path / "code/mine.py")} == {"code", "homemade"}


def test_an_editable_package_with_a_finder_of_its_own_is_the_users(tmp_path, monkeypatch):
    class Finder:
        def find_spec(self, name, path, target=None):
            if name == "editable":
                return importlib.util.spec_from_file_location(name, tmp_path / "src/__init__.py")
            return None

    monkeypatch.setattr("sys.meta_path", [*sys.meta_path, Finder()])
    for name in "src/__init__.py", "src/steps.py":
        save(tmp_path / name, "")
    save(tmp_path / "code/mine.py", "import editable")
    assert tmp_path / "src/steps.py" in sources(tmp_path / "code/mine.py")


def test_a_node_runs_the_copy_of_a_module_that_is_imported_by_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(
        tmp_path / "code/mine.py", f"{HEAD}def f(): return importlib.import_module('helper').VALUE"
    )
    save(tmp_path / "code/helper.py", "VALUE = 1")
    code = (find := CodeFinder(tmp_path))("code/mine.py:f")
    bundle = pickle.loads(pickle.dumps(CodeBundle.of(find)))
    (tmp_path / "code").rename(tmp_path / "gone")
    sys.path.remove(str(tmp_path / "code"))
    loading._loaded.clear()
    bundle.unpack(tmp_path / "node")
    assert code() == 1
