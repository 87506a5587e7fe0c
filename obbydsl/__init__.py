"""A language, compiler and simulator for obbies."""
