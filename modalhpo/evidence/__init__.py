"""From a trial table to what may be believed of fresh draws."""
