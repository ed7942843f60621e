"""Files in: scenarios, config.toml, model catalogs, prices and logs. Validation happens here."""
