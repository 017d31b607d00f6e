"""How much `uv run` downloads on each system, and which packages have no wheel there. Nothing is installed.

python benchmarks/download_sizes.py
"""

import subprocess
import sys
import tomllib
from pathlib import Path

from packaging import tags
from packaging.markers import Marker
from packaging.utils import parse_wheel_filename

ROOT = Path(__file__).parent.parent
PYTHONS = (11, 12, 13, 14)
CUDA = ("triton", "nvidia", "cuda")  # The names of the packages that torch needs for a GPU start with these.


def manylinux(machine: str) -> list[str]:
    """Return the wheel tags that glibc 2.31 accepts."""
    versions = [*(f"_2_{minor}" for minor in range(31, 4, -1)), "2014", "2010", "1"]
    return [f"manylinux{version}_{machine}" for version in versions]


# These are the oldest systems that need no compiler: sys.platform, platform.machine(), and their wheels' tags.
SYSTEMS = {
    "Linux, x86-64": ("linux", "x86_64", manylinux("x86_64")),
    "Linux, Arm": ("linux", "aarch64", manylinux("aarch64")),
    "Windows": ("win32", "AMD64", ["win_amd64"]),
    "macOS": ("darwin", "arm64", list(tags.mac_platforms((14, 0), "arm64"))),
}


def locked_packages(project: Path, *options: str) -> list[dict]:
    command = [sys.executable, "-m", "uv", "export", "--quiet", "--format=pylock.toml", "--no-emit-local", *options]
    return tomllib.loads(subprocess.check_output(command, cwd=project, text=True))["packages"]


def wheel_sizes(packages: list[dict], system: str, minor: int) -> dict[str, int | None]:
    """Return the bytes of each package that this system and Python 3.`minor` need. None means that it has no wheel."""
    name, machine, platforms = SYSTEMS[system]
    markers = {"sys_platform": name, "platform_machine": machine, "os_name": "nt" if name == "win32" else "posix"}
    markers |= {"platform_system": {"linux": "Linux", "win32": "Windows", "darwin": "Darwin"}[name]}
    markers |= {"python_version": f"3.{minor}", "python_full_version": f"3.{minor}.9"}
    usable = {*tags.cpython_tags((3, minor), [f"cp3{minor}"], platforms)}
    usable |= {*tags.compatible_tags((3, minor), f"cp3{minor}", platforms)}
    sizes = {}
    for package in packages:
        if "marker" not in package or Marker(package["marker"]).evaluate(markers):
            files = {wheel["url"].rpartition("/")[2]: wheel["size"] for wheel in package.get("wheels", [])}
            fitting = [size for file, size in files.items() if usable & parse_wheel_filename(file)[3]]
            sizes[package["name"]] = min(fitting, default=None)
    return sizes


def main() -> None:
    app, with_tests, with_lab = (locked_packages(ROOT, *each) for each in ((), ("--extra=dev",), ("--extra=lab",)))
    for system in SYSTEMS:
        base, tests, lab = (wheel_sizes(packages, system, 11) for packages in (app, with_tests, with_lab))
        total, total_tests, total_lab = (sum(filter(None, sizes.values())) / 1e6 for sizes in (base, tests, lab))
        gpu = sum(size for name, size in base.items() if name.startswith(("torch", *CUDA))) / 1e6
        print(f"{system}: {total:.0f} MB, of which {gpu:.0f} are PyTorch and CUDA.", end=" ")
        print(f"The tests add {total_tests - total:.0f}, and the lab {total_lab - total:.0f}.")
        for minor in PYTHONS:
            missing = [name for name, size in wheel_sizes(with_tests + with_lab, system, minor).items() if not size]
            print(f"    Python 3.{minor} has no wheel of: {', '.join(missing)}")


if __name__ == "__main__":
    main()
