"""The standard library and the bundled level suites."""
