"""`python -m oraclust.cli`."""

from ._main import main

main()
