"""Learn a taste in a few questions: training, sessions, the model file and evaluation."""
