"""The REST routes, a module for each resource. They parse, call and format."""
