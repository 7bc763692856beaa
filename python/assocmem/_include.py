"""Where the C header is installed."""

from pathlib import Path

from assocmem import _core


def get_include() -> str:
    """Return the folder to put on a compiler's include path for ``<assocmem/c_api.h>``.

    Examples
    --------
    >>> flags = ["-I", am.get_include()]
    """
    # The header is installed with the extension, which an editable install keeps apart from us.
    return str(Path(_core.__file__).parent / "include")
