"""The kind `data`: typed records with any fields, and the changes to them."""
