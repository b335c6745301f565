"""Loads models and schedules, and runs them on LiteRT."""
