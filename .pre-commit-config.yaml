# The tools are those of the `dev` extra, so their versions are set in pyproject.toml alone.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: ruff check --fix
        language: system
        types_or: [python, pyi]
      - id: ruff-format
        name: ruff format
        entry: ruff format
        language: system
        types_or: [python, pyi]
      - id: clang-format
        name: clang-format
        entry: clang-format -i
        language: system
        types_or: [c, c++]
      - id: mypy
        name: mypy
        entry: mypy
        language: system
        files: ^python/
        pass_filenames: false
