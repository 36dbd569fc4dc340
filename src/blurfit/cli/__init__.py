"""The `blurfit` command."""
