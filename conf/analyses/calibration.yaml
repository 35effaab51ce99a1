# A smooth calibration curve, risk distributions by outcome, and risk strata.
strata: [0.15, 0.5, 0.85]
