"""Fit once, then do arithmetic. `fits` is the one costly operation; `training` is the arithmetic."""
