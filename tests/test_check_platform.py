"""pip runs check_platform.py, through the build hook, before it looks for any dependency."""

import sys

import pytest
from hatchling.builders.wheel import WheelBuilder
from support import ROOT


@pytest.fixture
def install_on(monkeypatch):
    (hook,) = WheelBuilder(str(ROOT)).get_build_hooks(str(ROOT)).values()

    def install(system, machine, python=(3, 12), macos="", libc=("glibc", "2.36"), built_for="any"):
        with monkeypatch.context() as other:
            other.setattr(sys, "version_info", python)
            other.setattr(sys, "platform", system)
            other.setattr("platform.machine", lambda: machine)
            other.setattr("platform.mac_ver", lambda: (macos, ("", "", ""), machine))
            other.setattr("platform.libc_ver", lambda: libc)
            other.setattr("sysconfig.get_platform", lambda: built_for)
            try:
                hook.initialize("standard", {})
            except SystemExit as refusal:
                return str(refusal)
        return "accepted"

    return install


@pytest.mark.parametrize(
    ("system", "machine", "details", "answer"),
    [
        ("linux", "x86_64", {"python": (3, 11), "libc": ("glibc", "2.28")}, "accepted"),
        ("linux", "aarch64", {"python": (3, 14)}, "accepted"),
        ("darwin", "arm64", {"macos": "14.0"}, "accepted"),
        ("darwin", "arm64", {"macos": "26.1.2"}, "accepted"),
        ("win32", "AMD64", {"built_for": "win-amd64"}, "accepted"),
        ("win32", "ARM64", {"built_for": "win-amd64"}, "accepted"),
        ("linux", "x86_64", {"python": (3, 10)}, "3.11 to 3.14"),
        ("linux", "x86_64", {"python": (3, 15)}, "3.11 to 3.14"),
        ("darwin", "x86_64", {"macos": "15.0"}, "Intel Macs"),
        ("darwin", "arm64", {"macos": "13.6.9"}, "macOS 14 or later"),
        ("win32", "ARM64", {"built_for": "win-arm64"}, "Windows on Arm"),
        ("linux", "x86_64", {"libc": ("glibc", "2.9")}, "glibc 2.28"),
        ("linux", "x86_64", {"libc": ("", "")}, "Alpine"),
        ("linux", "riscv64", {}, "riscv64"),
        ("freebsd14", "amd64", {}, "freebsd14"),
    ],
    ids=str,
)
def test_only_a_system_that_has_pytorch_is_accepted(install_on, system, machine, details, answer):
    assert answer in install_on(system, machine, **details)
