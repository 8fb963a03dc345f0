"""The `harbor` kind: a task that is a whole container, and a script that rewards the work in it."""
