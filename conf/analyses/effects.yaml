# Partial dependence with ICE, and accumulated local effects.
patients: 500
top: 12
