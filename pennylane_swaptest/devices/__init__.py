"""The plugin's devices, and the choice between them and any other."""
