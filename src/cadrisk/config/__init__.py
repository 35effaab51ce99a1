"""From YAML files, a study file and overrides to one typed, frozen `Config`."""
