"""The way in for LCM: a source's rows become an occurrence table of ranked, merged baskets."""
