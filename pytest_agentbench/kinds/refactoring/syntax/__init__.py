"""What can be known of Python source without running it."""
