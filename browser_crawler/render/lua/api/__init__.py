"""The objects that scripts see. Importing a module declares its members."""
