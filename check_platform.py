"""Say at once when this computer cannot run gpt-decoder, rather than let pip fail on PyTorch or Numba.

Any Python 3 can run this file. The limits are those of the wheels of the torch in constraints.txt.
"""

import platform
import sys
import sysconfig

OLDEST_MACOS, OLDEST_GLIBC = 14, (2, 28)


def refuse(reason):
    sys.exit("gpt-decoder " + reason + " See Systems in docs/limits.md.")


def numbers(version):
    return tuple(int(part) for part in version.split(".")[:2] if part.isdigit())


if not (3, 11) <= sys.version_info[:2] <= (3, 14):
    refuse("needs Python 3.11 to 3.14, not " + platform.python_version() + ". uv can fetch one.")
if sys.maxsize < 2**32:
    refuse("needs a 64-bit Python.")

# On Windows, platform.machine() names the processor even when Python is an x64 program that runs under emulation.
machine = "amd64" if sysconfig.get_platform() == "win-amd64" else platform.machine().lower()

if sys.platform == "darwin":
    if machine != "arm64":
        refuse(
            "does not run on Intel Macs, for which PyTorch and Numba are no longer built. "
            "If this Mac has an Apple chip, install a Python that is built for it (arm64)."
        )
    macos = platform.mac_ver()[0]
    if macos and numbers(macos)[0] < OLDEST_MACOS:
        refuse("needs macOS 14 or later, not " + macos + ", because PyTorch is no longer built for older ones.")
elif sys.platform == "win32":
    if machine != "amd64":
        refuse("does not run on Windows on Arm, for which PyPI has no PyTorch. Use WSL, or try an x64 Python.")
elif sys.platform != "linux" or machine not in ("x86_64", "aarch64"):
    refuse("does not run on " + sys.platform + " (" + machine + "), for which PyPI has no PyTorch.")
else:
    library, version = platform.libc_ver()
    if library != "glibc" or numbers(version) < OLDEST_GLIBC:
        refuse("needs a Linux with glibc 2.28 or later, as PyTorch does. Alpine, which uses musl, is not one.")
