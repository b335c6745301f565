"""Compares a compiled model with its source, and finds the ops that cause the difference."""
