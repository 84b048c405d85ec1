"""Choosing the methods' settings before an audit, on stand-in requests."""
