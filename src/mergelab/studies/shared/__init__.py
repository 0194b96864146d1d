"""What several studies need: the jobs of the shared rules, and shared parts. No study imports another."""
