package wire

import "testing"

func TestValidationAcceptsCommonResponseVariants(t *testing.T) {
	t.Parallel()
	request := &Message{Method: CallTool, Params: NewObject("task", Raw(`{}`))}
	for _, members := range []string{
		`"result":{"content":[],"unknown":1},"error":null`,
		`"result":{"content":null,"isError":null}`,
		`"result":{"content":[ {"type":"future"} ]}`,
		`"result":{"structuredContent":{"a":1}}`,
		`"result":{"isError":true}`,
		`"result":{"task":{"taskId":"a"}}`,
		`"result":null,"error":{"code":-1,"message":""}`,
	} {
		messages, _, err := ParseMessages([]byte(`{"id":1,` + members + `}`))
		if err == nil {
			err = messages[0].ValidateEnvelope()
		}
		if err == nil && messages[0].Error == nil {
			err = ValidateResult(request, messages[0].Result)
		}
		if err != nil {
			t.Errorf("%s: %v", members, err)
		}
	}
}

func TestParseEmptyResponseIgnoresLogLines(t *testing.T) {
	t.Parallel()
	if response := ParseEmptyResponse([]byte(`{"level":"info","id":1}`)); response != nil {
		t.Errorf("actual the response %s", response.EncodeLine())
	}
}

func FuzzValidateResponse(f *testing.F) {
	f.Add(`{"id":1,"result":{"content":[{"type":"text","text":"a"}],"structuredContent":{"content":"a"}}}`)
	f.Add(`{"id":1,"result":{"content":[ ]},"error":"a"}`)
	f.Fuzz(func(t *testing.T, data string) {
		messages, _, _ := ParseMessages([]byte(data))
		for _, response := range messages {
			if response.ValidateEnvelope() == nil && (response.Result == nil) == (response.Error == nil) {
				t.Errorf("accepted %s", data)
			}
			if ValidateResult(&Message{Method: CallTool}, response.Result) == nil {
				ParseToolResult(response.Result).GetUniqueStructuredContent() // must not panic
			}
		}
	})
}
