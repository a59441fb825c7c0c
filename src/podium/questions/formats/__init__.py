"""One module per file format, each turning a file into a `Grid` of numbered rows."""
