"""Arithmetic on outcomes and risks. Every statistic takes many bootstrap samples at once."""
