"""What does the work: a file per agent, the relay and the scripted model."""
