"""Whether the data supports the Markov model, in sentences."""

import numpy as np

from foldhop._base.arrays import Floats, Integers
from foldhop._base.lag import LagScan
from foldhop.estimates import SIGMAS
from foldhop.findings import Finding, outcomes_of
from foldhop.mechanism.markov.model import MarkovStateModel
from foldhop.mechanism.markov.validation import ChapmanKolmogorov, MarkovTimescales
from foldhop.mechanism.rates.exchange import MIN_CONNECTED

MAX_CK_DEVIATION = 0.05

_HELD = "{share:.1%} of the frames are in the Markov model"
_connectivity = outcomes_of("connectivity", "connectivity")
_CONNECTED = _connectivity(_HELD, "passed")
_DISCONNECTED = _connectivity(
    f"only {_HELD}: the runs never go both to and from the rest, which has a mean Q of {{q:.2f}}, "
    "so its timescales are left out; sample longer"
)
_DIFFER = (
    "in the Chapman-Kolmogorov test, predicted and observed probabilities differ by up to {gap:.3f}"
)
_prediction = outcomes_of("Chapman-Kolmogorov test", "prediction")
_PREDICTS = _prediction(_DIFFER, "passed")
_MAY_PREDICT = _prediction(
    f"{_DIFFER}, with errors too large to say whether the model holds", "inconclusive"
)
_MISPREDICTS = _prediction(f"{_DIFFER}, more than their errors allow; try a longer lag")


def check_connectivity(microstates: Integers, q: Floats) -> Finding:
    """From the microstate and the Q of every frame."""
    dropped = microstates < 0
    share = 1 - dropped.mean()
    if share >= MIN_CONNECTED:
        return _CONNECTED(share=share)
    return _DISCONNECTED(share=share, q=q[dropped].mean())


def check_lag(msm: MarkovStateModel, scan: MarkovTimescales) -> Finding:
    assert scan.slowest
    subject = "the Markov model's slowest timescale"
    return LagScan(scan.lagtimes, scan.slowest).judge(msm.lagtime, subject)


def check_prediction(test: ChapmanKolmogorov) -> Finding:
    gaps, errors = np.nan_to_num([np.abs(test.predicted - test.observed), test.errors])
    if (gaps - SIGMAS * errors > MAX_CK_DEVIATION).any():
        return _MISPREDICTS(gap=gaps.max())
    is_sure = (gaps + errors <= 2 * MAX_CK_DEVIATION).all()
    return (_PREDICTS if is_sure else _MAY_PREDICT)(gap=gaps.max())
