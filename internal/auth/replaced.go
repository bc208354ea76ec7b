package auth

// getReplacedPrefix returns the key prefix of the credentials that later logins have replaced.
// Each has its own key, so storing one reads nothing and is idempotent.
func (s Slots) getReplacedPrefix() string { return "replaced/" + s.Active.key + "/" }

// GetReplacedSlot returns the slot that keeps c, which is no longer in use, until it is revoked.
func (s Slots) GetReplacedSlot(c *Credential) Slot[Credential] {
	return Slot[Credential]{s.Active.vault, s.getReplacedPrefix() + c.LoginID}
}

// ListReplacedSlots returns the slots of all replaced credentials, without a keyring call.
func (s Slots) ListReplacedSlots() ([]Slot[Credential], error) {
	keys, err := s.Active.vault.ListKeys(s.getReplacedPrefix())
	slots := make([]Slot[Credential], len(keys))
	for i, key := range keys {
		slots[i] = Slot[Credential]{s.Active.vault, key}
	}
	return slots, err
}
