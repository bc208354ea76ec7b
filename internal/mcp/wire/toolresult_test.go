package wire

import "testing"

func TestGetUniqueStructuredContent(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		texts      []string
		structured string
		isUnique   bool
	}{
		{nil, `{}`, true},
		{[]string{"2 rows"}, `{"rows":["a","b"]}`, true},
		{[]string{"a"}, `{"size":1,"content":"a"}`, true},
		{[]string{"a"}, `{"result":["a","b"]}`, true},
		{[]string{`{"n":9007199254740992}`}, `{"n":9007199254740993}`, true},
		{[]string{`{"a": 1.5}`}, `{"a":1}`, true},
		{[]string{`{"a": 1.0}`}, `{"a":1}`, false},
		{[]string{`{"a": [1e2, 0.50]}`}, `{"a":[100.0,0.5]}`, false},
		{[]string{"3"}, `{"result":3.0}`, false},
		{[]string{"a"}, `null`, false},
		{[]string{"a\n"}, `{"content":"a\n"}`, false},
		{[]string{"é"}, `{ "result": "\u00e9" }`, false},
		{[]string{"3"}, `{"result":3}`, false},
		{[]string{"a", "b"}, `{"result":["a","b"]}`, false},
		{[]string{"[1, 2]"}, `{"entities":[1,2]}`, false},
		{[]string{"a"}, `{"content":[{"text":"a","type":"text"}]}`, false},
		{[]string{"summary", "{\n  \"b\": \"é\",\n  \"a\": 1\n}"}, `{"a":1,"b":"\u00e9"}`, false},
	} {
		var blocks []Raw
		for _, text := range test.texts {
			blocks = append(blocks, NewObject("type", EncodeString("text")).
				With("text", EncodeString(text)).EncodeJSON())
		}
		result := ParseToolResult(NewObject("content", EncodeArray(blocks)).
			With("structuredContent", Raw(test.structured)))
		if actual := result.GetUniqueStructuredContent(); (actual != nil) != test.isUnique {
			t.Errorf("texts %q with %s: actual %q, expected isUnique = %t", test.texts, test.structured, actual,
				test.isUnique)
		}
	}
}
