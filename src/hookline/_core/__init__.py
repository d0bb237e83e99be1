"""Pure rules: nothing here does I/O."""
