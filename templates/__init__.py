"""The jinja2 templates that id3gen fills. They lay out text and decide nothing."""
