# Ruling out below a threshold: likelihood ratios, the share ruled out and the cases missed, also by sex.
thresholds: [0.05, 0.15]  # the ESC guidelines' limits for a very low and a low likelihood
sensitivities: [0.9, 0.95, 0.99]
