"""Tables, charts and pages that the contests share."""
