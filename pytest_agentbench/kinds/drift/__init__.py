"""Finding where code written from a library's old documentation breaks on its new version."""
