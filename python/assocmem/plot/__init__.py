"""Pictures of the models. Needs the ``plot`` extra."""

__all__: list[str] = []
