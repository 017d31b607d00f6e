"""What `uv run` would install, on every system and version of Python. Nothing is installed here."""

import runpy
import shutil

import pytest
from packaging.utils import canonicalize_name
from support import ROOT

sizes = runpy.run_path(str(ROOT / "benchmarks" / "download_sizes.py"))
PURE_PYTHON = {"docopt", "pymeeus"}  # These have no wheel, but need no compiler.


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A copy has no uv.lock from an earlier run."""
    folder = tmp_path_factory.mktemp("clone")
    shutil.copytree(ROOT / ".ci", folder / ".ci")
    for name in ("pyproject.toml", "constraints.txt"):
        shutil.copyfile(ROOT / name, folder / name)
    return folder


def test_uv_chooses_the_versions_of_constraints_txt(clone):
    lines = (clone / "constraints.txt").read_text().splitlines()
    pins = {canonicalize_name(name): version for name, _, version in (line.partition("==") for line in lines)}
    packages = sizes["locked_packages"](clone, "--extra=dev", "--extra=peers")
    assert {"torch", "pytest", "trl"} <= {package["name"] for package in packages}
    assert [each["name"] for each in packages if pins.get(each["name"], each["version"]) != each["version"]] == []
    # CI has the CPU build of torch, which needs none of the packages for CUDA.
    in_ci = sizes["wheel_sizes"](packages, "Linux, x86-64", 11)
    assert [name for name in in_ci if name not in pins and not name.startswith(sizes["CUDA"])] == []


def test_uv_run_installs_only_what_the_app_needs(clone):
    names = {package["name"] for package in sizes["locked_packages"](clone)}
    assert "gradio" in names and not names & {"pytest", "ray", "jupyterlab"}


@pytest.mark.parametrize("system", sizes["SYSTEMS"])
def test_every_accepted_system_has_wheels(clone, system):
    packages = sizes["locked_packages"](clone, "--extra=dev", "--extra=lab")
    for minor in sizes["PYTHONS"]:
        assert {name for name, size in sizes["wheel_sizes"](packages, system, minor).items() if not size} <= PURE_PYTHON
