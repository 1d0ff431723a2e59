"""Baidu Apollo, reached through its Cyber bridge. docs/apollo.md says what has and has not been run."""
