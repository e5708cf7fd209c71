"""QAP (Li et al., 2023), computed exactly without its dense states. Numbers are its equations."""
