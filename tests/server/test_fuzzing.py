import json
import sys

import pytest
from support import ROOT, run_python


@pytest.mark.skipif(sys.platform != "linux", reason="The cap on memory is Linux's.")
@pytest.mark.slow
def test_random_requests_cause_no_crash_500_or_hang():
    statuses = json.loads(run_python(ROOT / "tests/helpers/fuzzing.py", 400))
    assert sum(statuses.values()) == 400 and min(statuses["200"], statuses["400"]) > 80
