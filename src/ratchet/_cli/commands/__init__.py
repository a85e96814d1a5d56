"""One subcommand to a module, under the same name. Each imports its engine late, for speed."""
