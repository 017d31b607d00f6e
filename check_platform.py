"""Says at once when this Python cannot run gpt-decoder, rather than let pip fail on PyTorch or Numba.

Any Python 3 can run this file.
"""

import platform
import sys

if not (3, 11) <= sys.version_info[:2] <= (3, 14):
    sys.exit("gpt-decoder needs Python 3.11 to 3.14, not " + platform.python_version() + ". `uv run` fetches one.")
if (sys.platform, platform.machine()) == ("darwin", "x86_64"):
    sys.exit(
        "gpt-decoder does not run on Intel Macs, for which PyTorch and Numba are no longer built. "
        "If this Mac has an Apple chip, install a Python that is built for it (arm64)."
    )
if sys.maxsize < 2**32:
    sys.exit("gpt-decoder needs a 64-bit Python.")
