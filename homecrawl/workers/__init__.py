"""Worker processes, with limits on the time and memory that one page may take."""
