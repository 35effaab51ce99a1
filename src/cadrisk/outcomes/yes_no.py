"""An outcome that a patient has or has not."""

from cadrisk.outcomes.observed import Observed
from cadrisk.stats.metrics import BINARY, Metric


class YesNo(Observed):
    kind = "yes_no"

    @property
    def metrics(self) -> dict[str, Metric]:
        return BINARY
