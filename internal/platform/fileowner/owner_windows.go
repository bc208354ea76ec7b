package fileowner

// getOwner finds no owner, since Windows files inherit their directory's access list.
func getOwner(string) (owner, bool) { return owner{}, false }
