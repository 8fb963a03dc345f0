"""Order handling for a mail-order seed shop."""
