"""What a tree needs in order to run: installed once, and supplied to each copy of it."""
