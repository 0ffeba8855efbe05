"""Speed and memory, through a real Kafka and Redis, each figure beside its peer's from the same run."""
