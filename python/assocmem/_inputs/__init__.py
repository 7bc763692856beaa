"""The input contract: one module reads each kind of input, for every model."""
