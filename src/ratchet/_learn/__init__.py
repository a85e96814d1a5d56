"""Learning from failure: act, check, reflect, remember, and promote what holds to code."""
