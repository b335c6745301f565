"""Reads input samples, checks them, and feeds them to a model."""
