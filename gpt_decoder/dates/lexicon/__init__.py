"""The words of dates in seven languages. The guard, the search and the generator share them."""
