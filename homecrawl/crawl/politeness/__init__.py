"""When a host may be asked, and what its robots.txt allows."""
