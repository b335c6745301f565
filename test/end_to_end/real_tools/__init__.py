"""Asks Vela and XNNPACK which ops they accept, to check the built-in targets against them."""
