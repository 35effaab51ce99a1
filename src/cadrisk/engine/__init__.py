"""Fit once, then do arithmetic. `fits` is the one costly operation; `procedure` is the arithmetic."""
