# Published table: age, sex, symptoms and five risk factors.
label: ESC 2024
score: esc_2024
