"""The README's first command begins by resolving every extra, for every system and version of Python."""

import subprocess
import sys

from support import ROOT


def test_uv_resolves_the_project():
    subprocess.run([sys.executable, "-m", "uv", "lock", "--dry-run", "--quiet"], cwd=ROOT, check=True)
