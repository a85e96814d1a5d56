from ratchet._cli.common import AsJson, Config, HtmlFile, emit
from ratchet._files import overwrite
from ratchet._promptfoo.config import default_config


def history(config: Config = None, html: HtmlFile = None, as_json: AsJson = False) -> None:
    """Show the pass rate at each commit of ratchet.lock."""
    from ratchet._ref.history import read_history, render

    found = read_history(config or default_config())
    emit(found, render, as_json)
    if html:
        from ratchet._report import levels

        overwrite(html, levels.html(found))
