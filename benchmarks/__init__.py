"""Our speed beside a baseline, each pair measured in one run on the same cores."""
