"""Drive the real filter and detector from a recording."""
