package flows_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"mcp-connect/flows"
	"mcp-connect/journal"
	"mcp-connect/steps"
)

// A trip is a job: its methods are steps, and Data is what the journal keeps.
type trip struct {
	Data    struct{ Seat string }
	soldOut bool
}

func (t *trip) Record() any { return &t.Data }

func (t *trip) bookSeat(context.Context) (steps.Event, error) {
	t.Data.Seat = "12A"
	fmt.Println("booked seat", t.Data.Seat)
	return steps.Done, nil
}

func (t *trip) releaseSeat(context.Context) error {
	fmt.Println("released seat", t.Data.Seat)
	return nil
}

func (t *trip) bookRoom(context.Context) (steps.Event, error) {
	if t.soldOut {
		return "", errors.New("no room is free")
	}
	return steps.Done, nil
}

// A new flow is a job and a machine. Here its second step fails, so the first is
// undone, and the journal has it all.
func Example() {
	booking := flows.Machine[*trip]{
		Name: "booking", Version: 1,
		States: []flows.State[*trip]{
			{Name: "planned", Do: (*trip).bookSeat, Undo: (*trip).releaseSeat, On: flows.Edges{steps.Done: "seated"}},
			{Name: "seated", Do: (*trip).bookRoom, On: flows.Edges{steps.Done: "booked"}},
			{Name: "booked", End: journal.Done},
		},
	}

	dir, err := os.MkdirTemp("", "flows")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	ctx, j := context.Background(), journal.New(dir, journal.Options{})

	run, err := booking.Run(ctx, j, flows.Subject{Name: "Lisbon"}, &trip{soldOut: true})
	fmt.Printf("%s: %v\n", run.Status, err)
	for record, err := range j.Records(ctx, journal.Filter{Run: run.ID}) {
		if err == nil {
			fmt.Println(record.Transition.Event, "->", record.Transition.To)
		}
	}
	// Output:
	// booked seat 12A
	// released seat 12A
	// failed: no room is free
	// start -> planned
	// done -> seated
	// fail -> failed
	// undo planned -> failed
}
