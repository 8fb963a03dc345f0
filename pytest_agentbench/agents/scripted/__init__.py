"""A model that follows a script, on loopback: for rehearsals, and for tests of real clients."""
