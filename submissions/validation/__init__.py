"""Validating and repairing a submission.

A `parse_` function converts JSON of any shape to records. A `repair_` function brings records
within the rules. Both add a finding to their `FindingLog` for each change.
"""
