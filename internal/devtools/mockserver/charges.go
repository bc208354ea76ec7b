package mockserver

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A ChargeCounter counts the calls of the tool "charge" for each item number.
type ChargeCounter struct{ charges counter }

type chargeInput struct {
	Item int `json:"item"`
}

// AddChargeTool adds the tool "charge", which counts a charge for an item and returns the item number.
// Restart removes the tool.
func (s *Service) AddChargeTool() *ChargeCounter {
	c := new(ChargeCounter)
	charge := func(_ context.Context, _ *mcp.CallToolRequest, input chargeInput) (*mcp.CallToolResult, any, error) {
		c.charges.incrementCounts(strconv.Itoa(input.Item))
		return newTextResult(strconv.Itoa(input.Item)), nil, nil
	}
	mcp.AddTool(s.GetMCPServer(), &mcp.Tool{Name: "charge"}, charge)
	return c
}

// CountCharges returns the number of charges for item.
func (c *ChargeCounter) CountCharges(item int) int { return c.charges.getCount(strconv.Itoa(item)) }

// BuildChargeBatch returns a batch file of itemCount lines, in which line N charges item N.
func BuildChargeBatch(itemCount int) string {
	var lines strings.Builder
	for item := 1; item <= itemCount; item++ {
		fmt.Fprintf(&lines, `{"id":"order-%d","tool":"charge","arguments":{"item":%[1]d}}`+"\n", item)
	}
	return lines.String()
}
