"""`ratchet judges`: how far each model-graded check agrees with a person."""
