"""A household's expense tracker."""
