package wire

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// A Message is a request (Method and ID), a notification (Method alone) or a
// response (no Method).
type Message struct {
	ID     Raw
	Method string
	Params Object
	Result Object
	Error  Object

	// HTTPStatus is the HTTP status of an error response, or 0. It is not encoded.
	HTTPStatus int
	// RetryAfter is the delay that the Retry-After header of an error response requests. It is not encoded.
	RetryAfter time.Duration
	// MaskedErrorText, if not empty, is the error's text with the connection's secrets masked.
	// GetErrorText and GetError return it instead of the original. It is not encoded.
	MaskedErrorText string
	// MaskedErrorData is the same for the error's data.
	MaskedErrorData Raw

	// Members that the fields above cannot hold: unknown ones, and payloads that
	// are not objects.
	otherMembers Object
}

// ParseMessages parses one message, or the messages of a batch. They share the memory of data,
// which is not modified. Invalid UTF-8 is replaced.
func ParseMessages(data []byte) (messages []*Message, isBatch bool, err error) {
	data = bytes.TrimSpace(data)
	// The stdio transport delimits messages by newline, so a pretty-printed message is compacted.
	if bytes.IndexByte(data, '\n') >= 0 || bytes.IndexByte(data, '\r') >= 0 {
		data = bytes.Clone(data)
		if err := (*jsontext.Value)(&data).Compact(); err != nil {
			return nil, false, err
		}
	}
	isBatch = bytes.HasPrefix(data, []byte("["))
	err = decodeAsUTF8(data, func(d decoder) error {
		messages = nil
		appendMessage := func() error {
			m, err := d.readMessage()
			messages = append(messages, m)
			return err
		}
		if isBatch {
			return d.readContainer('[', appendMessage)
		}
		return appendMessage()
	})
	if err == nil && len(messages) == 0 {
		err = errUnexpectedStructure
	}
	if err != nil {
		return nil, false, err
	}
	return messages, isBatch, nil
}

func (d decoder) readMessage() (*Message, error) {
	m := new(Message)
	isResponse := false
	err := d.readMembers(func(field member) (err error) {
		isResponse = isResponse || string(field.name) == "result" || string(field.name) == "error"
		payload := m.getPayloadField(field.name)
		if payload != nil && d.PeekKind() == '{' {
			*payload, err = d.readObject()
			return err
		}
		if field.value, err = d.readRawValue(); err != nil {
			return err
		}
		switch string(field.name) {
		case "jsonrpc":
		case "id":
			m.ID = field.value
		case "method":
			m.Method = DecodeString(field.value)
		default:
			if payload != nil {
				*payload = nil // the last of duplicate members takes precedence
			} else if isCaseVariantOfField(field.name) {
				return errUnexpectedStructure
			}
			m.otherMembers = append(m.otherMembers, field)
		}
		return nil
	})
	if err == nil && m.Method == "" && !isResponse {
		err = errUnexpectedStructure
	}
	return m, err
}

func (m *Message) getPayloadField(name []byte) *Object {
	switch string(name) {
	case "params":
		return &m.Params
	case "result":
		return &m.Result
	case "error":
		return &m.Error
	}
	return nil
}

// isCaseVariantOfField reports whether name is, for example, "Method" or "PARAMS". A
// case-insensitive parser would read that member instead of the one that the policy checked.
func isCaseVariantOfField(name []byte) bool {
	return slices.ContainsFunc([]string{"id", "method", "params"}, func(field string) bool {
		return bytes.EqualFold(name, []byte(field))
	})
}

// IsRequest reports whether m expects a response.
func (m *Message) IsRequest() bool { return m.Method != "" && m.ID != nil }

// IsResponse reports whether m is a response.
func (m *Message) IsResponse() bool { return m.Method == "" }

// WithID returns a copy of m with the given ID.
func (m *Message) WithID(id Raw) *Message {
	clone := *m
	clone.ID = id
	return &clone
}

// WithParams returns a copy of m with other params.
func (m *Message) WithParams(params Object) *Message {
	clone := *m
	clone.Params = params
	return &clone
}

// GetError returns m's JSON-RPC error, or nil if it has none.
func (m *Message) GetError() *jsonrpc.Error {
	if m.Error == nil {
		return nil
	}
	e := &jsonrpc.Error{Message: m.GetErrorText(), Data: m.Error.Get("data")}
	if m.MaskedErrorData != nil {
		e.Data = m.MaskedErrorData
	}
	_ = json.Unmarshal(m.Error.Get("code"), &e.Code) // a malformed code reads as 0
	return e
}

// NewResultResponse returns a response with result and no ID.
func NewResultResponse(result Object) *Message {
	if result == nil {
		result = Object{}
	}
	return &Message{Result: result}
}

// NewErrorResponse returns an error response with no ID. data may be nil.
func NewErrorResponse(code int64, message string, data Raw) *Message {
	return &Message{Error: MustMarshalObject(jsonrpc.Error{Code: code, Message: message, Data: data})}
}

// EstimateSize returns the approximate length of m's encoding in bytes.
func (m *Message) EstimateSize() int {
	const envelopeSize = 48
	return envelopeSize + len(m.ID) + len(m.Method) + m.Params.EstimateSize() + m.Result.EstimateSize() +
		m.Error.EstimateSize() + m.otherMembers.EstimateSize()
}

// EncodeLine encodes m on one line.
func (m *Message) EncodeLine() []byte {
	buffer := bytes.NewBuffer(make([]byte, 0, m.EstimateSize()))
	m.EncodeTo(buffer)
	return buffer.Bytes()
}

// EncodeTo writes m to a bytes.Buffer or a bufio.Writer without an intermediate copy.
func (m *Message) EncodeTo(w bufferedWriter) {
	_, _ = w.WriteString(`{"jsonrpc":"2.0"`)
	if m.ID != nil {
		_, _ = w.WriteString(`,"id":`)
		_, _ = w.Write(m.ID)
	}
	if m.Method != "" {
		_, _ = w.WriteString(`,"method":`)
		_, _ = w.Write(EncodeString(m.Method))
	}
	payload := func(key string, o Object) {
		if o != nil {
			_, _ = w.WriteString(key)
			o.encodeTo(w)
		}
	}
	payload(`,"params":`, m.Params)
	payload(`,"result":`, m.Result)
	payload(`,"error":`, m.Error)
	for _, field := range m.otherMembers {
		if parsedPayload := m.getPayloadField(field.name); parsedPayload == nil || *parsedPayload == nil {
			_, _ = w.WriteString(",")
			field.encodeTo(w)
		}
	}
	_, _ = w.WriteString("}")
}
