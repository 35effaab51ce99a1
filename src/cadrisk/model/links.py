"""From what a predictor adds up to its output, and from outputs to the scale on which they are blended."""

from typing import Literal

import numpy as np
from scipy.special import expit, softmax

from cadrisk.arrays import Array, logit, to_risks

# logistic: a log-odds for each question. softmax: a margin for each class. shares: a share of votes for each
# class. identity: a score.
Link = Literal["logistic", "softmax", "shares", "identity"]

# log_odds: a probability from a smooth link. votes: a probability that may be exactly 0 or 1.
# score: a regressor's or a margin classifier's estimate of the 0/1 outcome, which is no probability yet.
Scale = Literal["log_odds", "votes", "score"]

# A unanimous vote of 200 trees is no certainty, and must not outweigh the other members of a stack.
EDGES = {"votes": 0.005, "log_odds": 1e-12}


def through_link(margins: Array, link: Link) -> Array:
    """Risks, or a single column of scores."""
    match link:
        case "logistic":
            return np.minimum.accumulate(expit(margins), axis=1)
        case "softmax":
            return to_risks(softmax(margins, axis=1))
        case "shares":
            return to_risks(margins)
        case "identity":
            return margins


def linear(outputs: Array, scale: Scale) -> Array:
    """Outputs on the scale where they are recalibrated and blended."""
    if scale == "score":
        return outputs
    return logit(outputs, EDGES[scale])
