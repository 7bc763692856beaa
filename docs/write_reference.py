"""Write docs/reference.md from the docstrings of the installed package."""

import importlib
import inspect
import re
import textwrap
from functools import cached_property
from pathlib import Path

MODULES = ["", ".tpr", ".projection", ".sklearn", ".dask", ".plot", ".backend"]
OPERATORS = ["__and__", "__or__", "__invert__", "__le__", "__contains__", "__getitem__"]


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return re.sub(r"<class 'numpy\.(\w+)'>", r"np.\1", str(inspect.Signature(bare)))


def markdown(item):
    """Return a NumPy-style docstring as Markdown, without its examples."""
    summary, *parts = re.split(r"\n\n(\w[\w ]*)\n-{4,}\n", inspect.getdoc(item) or "")
    blocks = [summary.replace("::\n", ":\n")]
    for title, body in zip(parts[::2], parts[1::2], strict=True):
        if title == "Notes":
            blocks.append(body)
        elif title != "Examples":
            entries = re.findall(r"(?m)^(\S.*)((?:\n +.*)*)", body)
            items = [f"- `{name}`: {' '.join(text.split())}".rstrip(": ") for name, text in entries]
            blocks.append("\n".join([f"{title}:", *items]))
    return re.sub(r"\b2\*\*(?=\d)", "2^", "\n\n".join(blocks).replace("``", "`"))


def members(cls, public):
    """Yield the documented members that `cls` does not inherit from another class in `public`."""
    inherited = {owner for base in cls.__mro__[1:] if base in public for owner in base.__mro__}
    seen = set()
    for owner in cls.__mro__:
        if owner in inherited or not owner.__module__.startswith("assocmem"):
            continue
        for name, member in vars(owner).items():
            hidden = name in seen or (name.startswith("_") and name not in OPERATORS)
            seen.add(name)
            if (
                hidden
                or owner.__name__ == "Saveable"
                or name.startswith("set_")
                or not member.__doc__
            ):
                continue
            if isinstance(member, (property, cached_property)):
                yield name, member
            elif inspect.isroutine(function := getattr(cls, name)):
                yield name + signature(function), function


def describe(name, item, public):
    callable_ = not inspect.isclass(item) or inspect.isfunction(item.__init__)
    yield f"### {name}"
    yield f"`{name}{signature(item)}`" if callable_ else ""
    yield markdown(item)
    if inspect.isclass(item):
        for head, member in members(item, public):
            yield f"- **`{head}`** {textwrap.indent(markdown(member), '  ').lstrip()}"


def blocks():
    yield "# Reference"
    yield (
        "Every public name, written from the docstrings by `docs/write_reference.py`. `help(name)` "
        "adds examples.\nObjects that hold state also have [`save(path)`](saved-files.md)."
    )
    for suffix in MODULES:
        module = importlib.import_module(f"assocmem{suffix}")
        public = {name: getattr(module, name) for name in module.__all__}
        yield f"## assocmem{suffix}"
        yield markdown(module)
        for name, item in public.items():
            if (inspect.isclass(item) or inspect.isroutine(item)) and item.__module__.startswith(
                "assocmem"
            ):
                yield from describe(name, item, list(public.values()))


Path(__file__).with_name("reference.md").write_text(
    "\n\n".join(filter(None, blocks())) + "\n", "utf-8"
)
