"""What a refactoring must leave as it was. Each rule yields a sentence for each fault."""
