package journal_test

import (
	"context"
	"fmt"
	"os"

	"mcp-connect/journal"
)

// A run locks its subject, commits its intent, acts, and commits the outcome.
func Example() {
	dir, err := os.MkdirTemp("", "journal")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	ctx := context.Background()
	j := journal.New(dir, journal.Options{})

	unlock, err := j.Lock(ctx, "settings.json", "install")
	if err != nil {
		panic(err)
	}
	defer unlock()

	run := journal.Run{Flow: "install", Version: 1, Lock: "settings.json", State: "writing", Status: journal.Active}
	if err := j.Commit(ctx, &run, "planned", "write", ""); err != nil {
		panic(err)
	}
	// After a kill at this point, the run would be unfinished and unlocked, which means
	// interrupted.
	run.State, run.Status = "written", journal.Done
	if err := j.Commit(ctx, &run, "writing", "ok", ""); err != nil {
		panic(err)
	}

	for record, err := range j.Records(ctx, journal.Filter{Run: run.ID}) {
		if err != nil {
			panic(err)
		}
		fmt.Println(record.Seq, record.Transition.From, "->", record.Transition.To)
	}
	// Output:
	// 1 planned -> writing
	// 2 writing -> written
}
