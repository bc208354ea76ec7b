package wire

import "strings"

// FormatURLInstructions returns the next step for an error with CodeURLElicitationRequired, with
// each URL of its data.
func (m *Message) FormatURLInstructions() string {
	data, _ := ParseObject(m.GetError().Data) // invalid data has no URLs
	elicitations, _ := ParseArray(data.Get("elicitations"))
	var steps []string
	for _, encoded := range elicitations {
		elicitation, _ := ParseObject(encoded)
		url := elicitation.GetString("url")
		if url == "" {
			continue
		}
		if message := elicitation.GetString("message"); message != "" {
			url += " for " + string(EncodeString(message))
		}
		steps = append(steps, url)
	}
	if len(steps) == 0 {
		return "complete the server's step in a browser, then try again"
	}
	return "open " + strings.Join(steps, " and ") + " in a browser, then try again"
}
