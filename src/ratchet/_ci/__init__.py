"""The steps of the GitHub Action. `action.yml` gives them their inputs as variables."""
