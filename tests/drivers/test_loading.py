"""Naming a driver, telling its builds apart, and carrying its code elsewhere."""

import pickle
import shutil
import subprocess
import sys

import pytest

from leade_ray import InputError
from leade_ray.rigs.spec import rig_spec
from leade_ray.scenario.vehicle import Vehicle

DRIVER = """
import numpy
from gains import GAIN

class Mine:
    version = "2.1"
    def __init__(self, speed=1): self.speed = speed
    def reset(self, task): pass
    def step(self, observation):
        from tools.maths import double
        return double(GAIN * self.speed)
"""
FILES = {
    "random.py": DRIVER,
    "mine.py": DRIVER,
    "gains.py": "GAIN = 3\n",
    "tools/maths.py": "from .constants import TWO\ndef double(x): return TWO * x\n",
    "tools/constants.py": "TWO = 2\n",
    "unused.py": "",
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "my project" / "tools").mkdir(parents=True)
    for name, text in FILES.items():
        (tmp_path / "my project" / name).write_text(text)
    monkeypatch.chdir(tmp_path / "my project")
    return tmp_path / "my project"


def spec_of(driver, **options):
    return rig_spec(driver, options, Vehicle())


def test_the_identity_follows_imported_sources_and_options_but_not_the_folder(folder):
    first = spec_of("mine.py:Mine").identity()
    assert (first["name"], first["version"]) == ("mine:Mine", "2.1")
    (folder / "unused.py").write_text("x = 1")
    (folder / "gains.py").write_bytes(b"GAIN = 3\r\n")
    moved = shutil.copytree(folder, folder.with_name("moved"))
    assert spec_of(f"{moved}/mine.py:Mine", step_timeout_s=3).identity() == first
    assert spec_of("mine.py:Mine", speed=2).identity() != first
    assert spec_of("mine.py:Mine", perception="sensed").identity() != first
    (folder / "tools" / "constants.py").write_text("TWO = 2.5")
    changed = spec_of("mine.py:Mine")
    assert changed.identity() != first and changed.build().step(None) == 7.5


def test_code_reaches_a_machine_that_lacks_the_files(folder, tmp_path, monkeypatch):
    named = [spec_of("random.py:Mine", speed=5), spec_of("mine:Mine", speed=5)]
    parent = named[1].code.load()

    class Local(parent):
        pass

    specs = pickle.dumps([*named, spec_of(parent, speed=5), spec_of(Local, speed=5)])
    monkeypatch.chdir(tmp_path)
    shutil.rmtree(folder)
    script = "import pickle, sys; print([spec.build().step(None) for spec in pickle.load(sys.stdin.buffer)])"
    done = subprocess.run([sys.executable, "-c", script], input=specs, capture_output=True)
    assert done.stdout.strip() == b"[30, 30, 30, 30]", done.stderr.decode()


def test_a_module_found_through_sys_path_is_in_the_identity(folder):
    (folder / "app").mkdir()
    (folder / "app" / "main.py").write_text(f"import sys; sys.path.insert(0, {str(folder)!r})" + DRIVER)
    assert {"gains", "tools.constants"} <= spec_of("app/main.py:Mine").identity()["sources"].keys()


def test_a_file_in_a_package_may_import_relatively(folder):
    (folder / "tools" / "__init__.py").touch()
    (folder / "tools" / "inner.py").write_text(DRIVER.replace("from gains import", "from .constants import TWO as"))
    assert spec_of("tools/inner.py:Mine").build().step(None) == 4


def test_a_class_in_a_script_is_known_by_its_code_and_the_values_it_names():
    def identity(script):
        namespace = {"__name__": "__main__"}
        exec(script, namespace)
        return spec_of(namespace["Mine"]).identity()

    script = """
import dataclasses, numpy
GAINS, BUDGET = {"a": numpy.ones(3), "b": {"x", "y"}}, 100
def gain(): return GAINS["a"] * 2
@dataclasses.dataclass
class Mine:
    speed: float = 4.0
    def reset(self, task): pass
    def step(self, observation): return [gain() for _ in self.parts]
    @property
    def parts(self): return [7]
"""
    assert identity(script) == identity("\n\n" + script.replace("100", "200"))
    for old, new in [("ones", "zeros"), ("* 2", "* 3"), ("4.0", "5.0"), ("[7]", "[8]")]:
        assert identity(script) != identity(script.replace(old, new))


@pytest.mark.parametrize(
    ("driver", "text", "options", "said"),
    [
        ("refrence", "", {}, "did you mean 'reference'"),
        ("idm", "", {"speed": 1}, "takes none"),
        ("mine.py", "", {}, "name the class too, as in mine.py:MyDriver"),
        ("absent.py:Mine", "", {}, "absent.py: no such file"),
        ("absent:Mine", "", {}, "No module named 'absent'"),
        ("tools/maths:Mine", "", {}, "neither a .py file"),
        ("mine.py:Min", "", {}, "no class 'Min'; expected one of Mine"),
        ("mine.py:GAIN", "", {}, "expected a class, not 3"),
        ("mine.py:Mine", "", {"sped": 1}, "no option 'sped'; did you mean 'speed'"),
        ("mine.py:Mine", "", {"speed": {1}}, "speed: expected text, numbers"),
        ("mine.py:Mine", "", {"perception": "lidar"}, "driver_options: perception"),
        ("bad.py:A", "class A:\n  def step(self, o): pass", {}, "needs a method reset"),
        ("bad.py:A", "x = 1\nclass A(:", {}, "bad.py, line 2: invalid syntax"),
        ("bad.py:A", "\n\nimport torchh", {}, "bad.py, line 3: ModuleNotFoundError"),
        ("bad.py:A", "raise SystemExit(1)", {}, "line 1: SystemExit"),
        ("bad.py:Mine", DRIVER.replace("speed=1", "speed"), {}, "missing a required argument: 'speed'"),
        ("fiss", "", {"planer": "fop"}, "did you mean 'planner'"),
    ],
)
def test_a_mistake_is_named_in_one_line(folder, driver, text, options, said):
    (folder / "bad.py").write_text(text)
    with pytest.raises(InputError) as caught:
        spec_of(driver, **options)
    assert said in str(caught.value) and "\n" not in str(caught.value)


def test_a_missing_extra_is_named_with_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "fiss_planner", None)
    with pytest.raises(InputError, match=r'pip install ".\[fiss\]"'):
        spec_of("fiss")


def test_the_api_needs_no_compiler():
    script = "import sys; from leade_ray import Control; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
