"""Systems, and the one pipeline that runs them."""
