"""The use cases, each written once for the blocking and the async client."""
