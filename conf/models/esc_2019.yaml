# Published table: age, sex, and chest pain or dyspnoea.
label: ESC 2019
score: esc_2019
