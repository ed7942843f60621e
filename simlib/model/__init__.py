"""The nouns: items, settings, models, scenarios and trace records. All are immutable."""
