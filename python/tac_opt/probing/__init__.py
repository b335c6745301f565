"""Learns a target by asking a stack about models of one op."""
