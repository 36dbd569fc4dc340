"""Statistics on a study's tables, and their typesetting. Everything here takes DataFrames."""
