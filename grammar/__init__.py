"""The Lark grammar, and the highlighting grammar for editors."""
