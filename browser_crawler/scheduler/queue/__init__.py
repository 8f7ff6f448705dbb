"""Crawling on many machines: `bc run --queue` puts tasks on a Procrastinate queue, and `bc worker` takes them."""
