"""Moving banks in and out: export, import and clone, in Hindsight's archive format."""
