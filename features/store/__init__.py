"""The feature store: immutable HDF5 shards, addressed by recipe and clip key."""
