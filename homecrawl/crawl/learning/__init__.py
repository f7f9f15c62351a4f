"""What the crawl learns of each host as it goes, so that it spends its requests on content."""
