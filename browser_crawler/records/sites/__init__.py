"""Crawls a whole site for a data source, by its links or its sitemap."""
