"""From a query and site/ to results. Each file here has a twin in web/engine/, and the two must
give the same results: docs/index-format.md states the algorithm. Only the standard library is
imported, because a search is a whole process and has to start fast."""
