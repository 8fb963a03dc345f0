def bars(values, width=40):
    """Return a line for each label, with a bar in proportion to its value."""
    top = max(values.values())
    lines = (f"{label:<10}{'#' * round(width * value / top)}" for label, value in values.items())
    return "\n".join(lines)
