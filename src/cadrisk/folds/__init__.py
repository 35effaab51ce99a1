"""Who trains and who is tested. A validation scheme is only a list of splits."""
