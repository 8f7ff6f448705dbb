"""Crawls a source of any kind: engine, list crawler, detail fetcher, pages, retries and politeness."""
