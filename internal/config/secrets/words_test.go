package secrets

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestDatesAndWordsInPathAreNotKeys(t *testing.T) {
	t.Parallel()
	for segment := range strings.FieldsSeq(`20250618 19991231 modelcontextprotocol ModelContextProtocol
		modelcontextprotocol2025 internationalization sequentialthinking knowledgebasesearch customersupporttools
		projectmanagement documentationserver googlecalendarserver streamablehttpserver workflowautomation
		githubcopilotagent weatherforecastservice kubernetesoperator microsoftlearndocs`) {
		if rawURL := "https://a.test/v1/" + segment + "/mcp"; len(FindInURL(rawURL)) > 0 {
			t.Errorf("FindInURL reports a key in %s", rawURL)
		}
	}
	for _, path := range []string{"20251340", "83740618", "202506181", "token/20250618", "key/modelcontextprotocol"} {
		if rawURL := "https://a.test/" + path; len(FindInURL(rawURL)) != 1 {
			t.Errorf("FindInURL reports no key in %s", rawURL)
		}
	}
}

func TestRandomPathKeysOfOneCharacterClassAreFound(t *testing.T) {
	t.Parallel()
	const keyCount, maxMissCount = 5000, 25
	for alphabet, length := range map[string]int{letters[:26]: 16, letters[26:]: 20, letters: 16, digits: 8} {
		random := rand.New(rand.NewPCG(3, 4))
		missCount := 0
		for range keyCount {
			key := make([]byte, length)
			for i := range key {
				key[i] = alphabet[random.IntN(len(alphabet))]
			}
			if len(FindInURL("https://a.test/"+string(key)+"/mcp")) == 0 {
				missCount++
			}
		}
		t.Logf("%d of %d keys over %q are not found", missCount, keyCount, alphabet)
		if missCount > maxMissCount {
			t.Errorf("%d keys over %q are not found, expected at most %d", missCount, alphabet, maxMissCount)
		}
	}
}
