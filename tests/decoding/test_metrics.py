import math

import numpy as np
import pytest

from gpt_decoder.decoding import metrics


def test_metrics_on_cases_worked_by_hand():
    assert metrics.perplexity([math.log(1 / 2), math.log(1 / 8)]) == pytest.approx(4)
    assert metrics.distinct([1, 2, 1, 2, 3], 1) == 3 / 5
    assert metrics.distinct([1, 2, 1, 2, 3], 2) == 3 / 4
    assert metrics.repetition([1, 2, 1, 2, 1, 2, 1]) == 2 / 4
    assert metrics.repetition([1, 2]) == 0
    divergence = metrics.kl_divergence(np.log([[0.5, 0.5]]), np.log([[0.25, 0.75]]))
    assert divergence == pytest.approx(0.5 * math.log(2) + 0.5 * math.log(2 / 3))
