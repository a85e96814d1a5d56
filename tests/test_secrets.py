"""Secrets stay in, and other text stays whole."""

import os

import pytest

from ratchet._cli.common import hide_secrets_from_above
from ratchet._secrets import redact, scrub


@pytest.mark.parametrize(
    ("name", "value", "quoted"),
    [
        ("SMTP_PASS", "correct-horse-battery", "correct-horse-battery"),
        ("DB_PASSWORD", "hunter2", "hunter2"),
        ("SHOP_KEY", "abc/def+ghi=jkl", "abc%2Fdef%2Bghi%3Djkl"),
        ("SHOP_KEY", 'abc"def"ghijkl', 'abc\\"def\\"ghijkl'),
    ],
)
def test_a_variable_is_hidden_however_it_is_spelt(monkeypatch, name, value, quoted):
    monkeypatch.setenv(name, value)
    assert redact(f"Refused {quoted}.") == f"Refused [{name}]."


@pytest.mark.parametrize(
    "text", ["postgres://ann:{}@db/shop", "/v1?api_key={}&a=1", "Cookie: a=1; session={}"]
)
def test_a_credential_is_known_by_its_place(text):
    assert "pw1" not in scrub(text.format("pw1"))


def test_what_is_no_secret_stays(monkeypatch):
    monkeypatch.setenv("PASSWORD_RESET_URL", url := "https://shop.example:8080/reset")
    monkeypatch.setenv("DB_PASSWORD", "postgres")
    monkeypatch.setenv("MAX_TOKEN", "100000")
    text = f"Go to {url}. Use an sk-learn-compatible-estimator on postgres, with 100000 rows."
    assert scrub(text) == text


def test_the_secrets_of_a_dotenv_above_are_hidden_and_none_of_it_is_used(project, monkeypatch):
    project.write(".env", "SHOP_KEY=open-sesame-123\nRATCHET_MODEL=paid\n")
    monkeypatch.chdir(project.write("evals/empty", "").parent)
    before = dict(os.environ)
    hide_secrets_from_above()
    hidden, added = redact("It is open-sesame-123."), os.environ.keys() - before.keys()
    for name in added:
        del os.environ[name]
    assert "sesame" not in hidden
    assert not added & {"SHOP_KEY", "RATCHET_MODEL"}
