from cadrisk.cli import program

raise SystemExit(program())
