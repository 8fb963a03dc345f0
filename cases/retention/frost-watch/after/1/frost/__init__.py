"""A growers' network of thermometers."""
