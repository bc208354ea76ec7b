//go:build interop

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"

	"mcp-connect/internal/mcp/wire"
)

const (
	clientInfo   = `{"name":"driver","version":"1"}`
	capabilities = `{"elicitation":{},"sampling":{},"roots":{}}`
)

// An agent is a client of a bridge that uses one protocol version and sends one request at a time. It logs
// every message to stderr.
type agent struct {
	bridge       *exec.Cmd
	stdin        io.WriteCloser
	decoder      *json.Decoder
	protocol     string
	lastID       int
	loginCount   int
	callbackURLs []string // the final URLs of the browser's requests
}

func startAgent(bridge *exec.Cmd, protocol string) (*agent, error) {
	bridge.Stderr = os.Stderr
	in, inErr := bridge.StdinPipe()
	out, outErr := bridge.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	return &agent{bridge: bridge, stdin: in, decoder: json.NewDecoder(out), protocol: protocol}, bridge.Start()
}

func (a *agent) stopBridge() error {
	a.waitForCallbackServers()
	return errors.Join(a.stdin.Close(), a.bridge.Wait())
}

func (a *agent) initializeSession() error {
	if a.protocol == wire.ModernVersion {
		_, err := a.callMethod(wire.Discover, nil)
		return err
	}
	initializeParams := wire.NewObject("protocolVersion", wire.EncodeString(a.protocol)).
		With("capabilities", wire.Raw(capabilities)).With("clientInfo", wire.Raw(clientInfo))
	if _, err := a.callMethod(wire.Initialize, initializeParams); err != nil {
		return err
	}
	return a.sendMessage(wire.NewObject("method", wire.EncodeString(wire.Initialized)))
}

func (a *agent) listItems(list wire.List) (items []wire.Object, err error) {
	result, err := a.callMethod(list.Method, wire.Object{})
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(result.Get(list.Field), &items)
	return items, err
}

// callMethod returns the final result, after any input_required results.
func (a *agent) callMethod(method string, params wire.Object) (wire.Object, error) {
	if a.protocol != wire.ModernVersion {
		return a.sendAndReceive(method, params)
	}
	params = params.With("_meta", wire.NewObject(wire.MetaVersion, wire.EncodeString(a.protocol)).
		With(wire.MetaClient, wire.Raw(clientInfo)).With(wire.MetaCapabilities, wire.Raw(capabilities)).EncodeJSON())
	result, err := a.sendAndReceive(method, params)
	for err == nil && result.GetString("resultType") == wire.InputRequired {
		inputResponses := wire.Object{}
		inputRequests := result.GetObject("inputRequests")
		for key := range inputRequests.All() {
			inputResponses = inputResponses.With(key, acceptElicitation(inputRequests.GetObject(key)))
		}
		retry := params.With("inputResponses", inputResponses.EncodeJSON())
		if state := result.Get("requestState"); state != nil {
			retry = retry.With("requestState", state)
		}
		result, err = a.sendAndReceive(method, retry)
	}
	return result, err
}

// sendAndReceive sends one request, and handles the bridge's requests until the response arrives.
func (a *agent) sendAndReceive(method string, params wire.Object) (wire.Object, error) {
	a.lastID++
	err := a.sendMessage(wire.NewObject("id", wire.MustMarshal(a.lastID)).
		With("method", wire.EncodeString(method)).With("params", params.EncodeJSON()))
	for err == nil {
		var message wire.Object
		if err := a.decoder.Decode(&message); err != nil {
			return nil, err
		}
		log.Printf("< %s", message.EncodeJSON())
		switch {
		case message.Get("result") != nil:
			return message.GetObject("result"), nil
		case message.Get("error") != nil:
			return nil, fmt.Errorf("%s: %s", method, message.Get("error"))
		case message.Get("id") != nil:
			err = a.sendMessage(wire.NewObject("id", message.Get("id")).With("result", acceptElicitation(message)))
		}
	}
	return nil, err
}

func (a *agent) sendMessage(message wire.Object) error {
	line := message.With("jsonrpc", wire.EncodeString("2.0")).EncodeJSON()
	log.Printf("> %s", line)
	_, err := fmt.Fprintf(a.stdin, "%s\n", line)
	return err
}

// acceptElicitation returns a result that accepts an elicitation, the only request that the suite's
// servers send.
func acceptElicitation(request wire.Object) wire.Raw {
	content := buildSampleObject(request.GetObject("params").GetObject("requestedSchema"))
	return wire.NewObject("action", wire.EncodeString("accept")).With("content", content.EncodeJSON()).EncodeJSON()
}
