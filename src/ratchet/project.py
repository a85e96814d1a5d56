"""The public API for a project of your own: its case files, and its agent as a provider."""

from ratchet._cases.tests import read_cases
from ratchet._own.provider import call_api, tests
from ratchet._own.response import as_response
from ratchet._yaml import YamlLoader, read_yaml

__all__ = ["YamlLoader", "as_response", "call_api", "read_cases", "read_yaml", "tests"]
