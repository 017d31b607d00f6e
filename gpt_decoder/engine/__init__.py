"""Generation. Read in this order: engine (the interface), scheduler (the loop), request (one run)."""
