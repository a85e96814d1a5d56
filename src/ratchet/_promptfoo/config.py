"""Where promptfoo looks for a config that is not named."""

from pathlib import Path

_ENDINGS = ("yaml", "yml", "json", "cjs", "cts", "js", "mjs", "mts", "ts")


def default_config(*folders: Path) -> Path:
    """The first that exists in these folders or the current one, or else the usual name."""
    names = [f"promptfooconfig.{ending}" for ending in _ENDINGS]
    paths = (folder / name for folder in (*folders, Path()) for name in names)
    return next((path for path in paths if path.is_file()), Path(names[0]))
