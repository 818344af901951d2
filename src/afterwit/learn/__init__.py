"""Learn: in the background, turn facts into observations, and keep mental models and pages up to date."""
