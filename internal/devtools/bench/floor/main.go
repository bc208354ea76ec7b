// Command floor is a minimal stdio-to-HTTP bridge: it posts each line and copies the response to stdout,
// without parsing. It is the baseline of the benchmarks.
package main

import (
	"bufio"
	"bytes"
	"io"
	"log"
	"net/http"
	"os"
	"sync"

	"mcp-connect/internal/platform/stdio"
)

func main() {
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}
	var stdoutMutex sync.Mutex
	stdin, _ := stdio.OpenInput()
	stdout := stdio.OpenOutput()
	relayLine := func(line []byte) {
		resp, err := client.Post(os.Args[1], "application/json", bytes.NewReader(line))
		if err != nil {
			log.Fatal(err)
		}
		defer resp.Body.Close()
		body := bytes.NewBuffer(make([]byte, 0, max(0, resp.ContentLength)+bytes.MinRead))
		if _, err := io.Copy(body, resp.Body); err != nil {
			log.Print(err)
		}
		response := bytes.TrimSpace(bytes.TrimPrefix(body.Bytes(), []byte("event: message\ndata:")))
		if len(response) > 0 {
			stdoutMutex.Lock()
			defer stdoutMutex.Unlock()
			_, _ = stdout.Write(append(response, '\n'))
		}
	}
	for in := bufio.NewReader(stdin); ; {
		line, err := in.ReadBytes('\n')
		if err != nil {
			return
		}
		go relayLine(line)
	}
}
