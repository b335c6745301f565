"""Measures devices, and writes what it finds as a system config."""
