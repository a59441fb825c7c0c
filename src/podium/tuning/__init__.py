"""Fine-tuning: the examples, the two ways to train on them, and the models that result."""
