"""The relay: a session's only way to its model. It holds the credential and meters each call."""
