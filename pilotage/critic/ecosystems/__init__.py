"""The build, type, lint and test commands of one package, in a file for each family of languages."""
