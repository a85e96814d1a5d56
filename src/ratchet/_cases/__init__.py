"""Case files as people save them, turned into promptfoo tests."""
