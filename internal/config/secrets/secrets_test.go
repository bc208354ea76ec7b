package secrets

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// In the tables, « and » enclose each expected span.
func stripMarkers(marked string) string {
	return strings.NewReplacer("«", "", "»", "").Replace(marked)
}

func markSpans(value string, spans []Span) string {
	return ReplaceSpans(value, spans, func(_, credential string) string { return "«" + credential + "»" })
}

var namedValues = [][2]string{
	// Credentials by name.
	{"API_KEY", "«hush»"}, {"apiKey", "«hush»"}, {"APIKEY", "«hush»"}, {"X-Api-Key", "«a b»"}, {"GITHUB_PAT", "«x»"},
	{"PGPASSWORD", "«1234»"}, {"DB_PASSWORD", "«/slash»"}, {"MYSQL_PWD", "«hush»"}, {"DB_PASS", "«hush»"},
	{"API_KEY_PROD", "«hush»"}, {"TOKEN_2", "«hush»"}, {"API_TOKENS", "«a,b»"}, {"SECRET_KEY_BASE", "«hush»"},
	{"Cookie", "«a=b; c=d»"}, {"Authorization", "Bearer «hush»"}, {"Authorization", "Basic «dTpw»"},
	{"Authorization", "«Digest hush»"}, {"X-Session-Id", "«hush»"}, {"AUTH", "«hush»"},
	{"AWS_SECRET_ACCESS_KEY", "«/Jalr7UtnF3MI/K7MD9NG/bPxR4iCY2XaMpL8KeY»"},
	// Credentials by value.
	{"X", "«ghp_aaaaaaaaaaaaaaaaaaaa»"}, {"X", "«sk-ant-api-abcdefgh»"},
	{"AWS_ACCESS_KEY_ID", "«AKIAIOSFODNN7EXAMPLE»"},
	{"X", "«eyJhbGciOiJIUzI1NiJ9.e30.c2ln»"}, {"X", "«Zk9x2Lq7Pw4Rt8Vb3Nm6»"}, {"X", "«Zk9x2Lq7Pw4Rt8Vb3Nm6==»"},
	{"X", "«123e4567-e89b-12d3-a456-426614174000»"}, {"X", "«qwhzkxmvbnrtplsdgfcjaa»"}, {"X", "Bearer «hush»"},
	{"X", "«-----BEGIN PRIVATE KEY-----\nAAAA\n-----END PRIVATE KEY-----»"},
	{"X-Custom", "«ab12cd34ef»"},
	// Connection strings and embedded documents.
	{"DATABASE_URL", "postgres://me:«hunter2»@db/x"}, {"X", "redis://:«hush»@db:6379"},
	{"X", "postgres://me:«p@ss»@db/x"}, {"X", "postgres://me:«a/b#c»@db/x"}, {"X", "mongodb+srv://me:«a,b»@db/x?w=1"},
	{"X", "«me:hush@tcp(db:3306)/x»"}, {"X", "Server=db;Password=«hush»;Port=1"},
	{"X", "host=db password=«hush» port=1"},
	{"X", "host=db password='«a b»' port=1"}, {"X", "jdbc:sqlserver://db;user=me;password=«hush»"},
	{"X", "postgres://db/x?sslmode=require&password=«hush»"}, {"X", "https://«9f8e7d6c5b4a39281706»@a.test/1"},
	{"WEBHOOK_URL", "https://a.test/hooks/«Zk9x2Lq7Pw4R»"}, {"HTTPS_PROXY", "http://me:«hush»@proxy:3128"},
	{"X", `{"apiKey": "«a b»", "region": "eu"}`}, {"X", `{"Authorization":"Bearer «hush»","Version":"2022-06-28"}`},
	{"X", "Server=db;Pwd={«a;b»};User Id=sa"}, {"X", `{"dsn": "Server=db;Password=«a b»"}`},
	// Placeholders.
	{"API_KEY", "${KEY}"}, {"Authorization", "Bearer ${secret:Zk9x2Lq7Pw4Rt8Vb3Nm6}"}, {"API_KEY", "${A}:${B}"},
	{"API_KEY", "${KEY:-«hush»}"}, {"API_KEY", "${KEY:-${secret:KEY}}"}, {"API_KEY", "«hush»${SUFFIX}"},
	{"X", "pg://me:«hush»@${HOST}/x"}, {"X", "pg://me:${PASSWORD}@db/x"}, {"LOG_LEVEL", "${LEVEL:-debug}"},
	// Settings.
	{"MAX_TOKENS", "4096"}, {"TOKEN_LIMIT", "100"}, {"MAX_THINKING_TOKEN", "10"}, {"npm_config_loglevel", "error"},
	{"FOO", "bar"}, {"NODE_ENV", "production"}, {"API_KEY", ""}, {"USE_AUTH", "true"}, {"AUTH_MODE", "device"},
	{"TOKENIZERS_PARALLELISM", "false"}, {"KEYBOARD", "us"}, {"MONKEY", "see"}, {"AUTHOR", "Sam"}, {"BYPASS", "all"},
	{"JIRA_PROJECT_KEY", "OPS"}, {"TOKEN_URL", "https://a.test/oauth/token"}, {"KEY_FILE", "k.pem"},
	{"GOOGLE_APPLICATION_CREDENTIALS", "/home/sam/key.json"}, {"SSH_KEY", `C:\Users\sam\id`}, {"PWD", "/home/sam"},
	{"SSH_AUTH_SOCK", "/tmp/ssh-Zk9x2Lq7Pw4Rt8Vb/agent.1"}, {"PATH", "/nix/store/9f8e7d6c5b4a39281706-node/bin:/bin"},
	{"TENANT_ID", "123e4567-e89b-12d3-a456-426614174000"}, {"MODEL", "Qwen2.5-Coder-32B-Instruct-Q4_K_M"},
	{"DATABASE_URL", "postgres://me@db:5432/x"}, {"X", "sqlite:////tmp/Zk9x2Lq7Pw4Rt8Vb3Nm6/x.db"},
	{"X", "http://localhost:8080/a@b"}, {"EMAIL", "sam@example.com"}, {"Accept", "application/json, text/event-stream"},
	{"TOOLS", "getUserProfile,listOpenPullRequestsByAuthorName"}, {"NODE_OPTIONS", "--max-old-space-size=4096"},
}

func TestFindInNamedValue(t *testing.T) {
	t.Parallel()
	for _, row := range namedValues {
		name, expected := row[0], row[1]
		value := stripMarkers(expected)
		if actual := markSpans(value, FindCredentials(name, value)); actual != expected {
			t.Errorf("Find(%q) marks %s, expected %s", name, actual, expected)
		}
	}
}

func TestFindInArgument(t *testing.T) {
	t.Parallel()
	// | separates the arguments.
	for _, expected := range []string{
		"--api-key|«hush»|--verbose", "--accessToken=«hush»", "--password=«a b,c»", "-e|DB_PASSWORD=«hush»|image",
		"postgres://sam:«hush»@db/x", "--dsn=postgres://sam:«hush»@db/x", "https://a.test/?sig=«hush»&v=2",
		"-H|Authorization: Bearer «hush»", "--header|X-Api-Key:«hush»", "«hush_9f8e7d6c5b4a39281706»",
		"-c|srv --token «hush» --port 1", "-c|srv -H 'Authorization: Bearer «hush»'",
		"--config|{\"apiKey\":\"«hush»\"}",
		"git+https://«ghp_aaaaaaaaaaaaaaaaaaaa»@a.test/org/repo", "-u|«sam:hush@db»",

		"--from|git+https://a.test/modelcontextprotocol/repo@9f8e7d6c5b4a392817069f8e7d6c5b4a39281706",
		"git+ssh://git@a.test:org/repo.git#9f8e7d6c5b4a39281706", "github:org/repo#9f8e7d6c5b4a39281706",
		"--tenant-id|123e4567-e89b-12d3-a456-426614174000", "--tenant-id=123e4567-e89b-12d3-a456-426614174000",
		"--auth|oauth", "--sort-key|name", "--max-tokens|4096", "--key-file|k.pem", "--no-auth|server.js",
		"--token|--verbose", "--token|${TOKEN}", "-e|GITHUB_TOKEN|ghcr.io/org/mcp-auth:latest", "npm:server@1.2.3",
		"org/image@sha256:9f8e7d6c5b4a392817069f8e7d6c5b4a39281706",
		"-y|@modelcontextprotocol/server-filesystem@2026.8.31",
		"/Users/sam/MyProjects2024/src", `C:\Temp\Zk9x2Lq7Pw4Rt8Vb3Nm6`, "awslabs.aws-s3-ec2-mcp-server@latest",
	} {
		args := strings.Split(stripMarkers(expected), "|")
		var marked []string
		for i, arg := range args {
			marked = append(marked, markSpans(arg, FindInArgument(args, i)))
		}
		if actual := strings.Join(marked, "|"); actual != expected {
			t.Errorf("FindInArgument marks %s, expected %s", actual, expected)
		}
	}
}

func TestFindInURL(t *testing.T) {
	t.Parallel()
	for _, expected := range []string{
		"https://a.test/s/«Zk9x2Lq7Pw4Rt8Vb3Nm6»/mcp", "https://a.test/«abcdefghijklmnopqrst»/mcp",
		"https://a.test/«83749201837465»/sse", "https://a.test/«qwhzkxmvbnrt»", "https://a.test/key/«hushed»/mcp",
		"https://a.test/«123e4567-e89b-12d3-a456-426614174000»", "https://a.test/«api_key=hush»/mcp",
		"https://a.test/mcp?api_key=«K»&toolsets=repos,issues", "https://a.test/?k=«a%2B»&«Zk9x2Lq7Pw4R»",
		"https://a.test/?x=«83749201837465»", "${BASE}/«Zk9x2Lq7Pw4Rt8Vb3Nm6»?token=«hush»",
		"https://a.test/mcp", "http://127.0.0.1:54321/v1/sse", "http://[::1]:80/mcp", "https://a.test/auth/mcp",
		"https://zk9x2lq7pw4rt8vb3nm6.a.test/mcp", "https://a.test/api/v2beta1/streamable-http?readonly",
		"https://a.test/auth/device", "https://a.test/auth/«Zk9x2Lq7Pw4Rt8Vb3Nm6»",
		"https://a.test/2025-06-18/documentation", "https://a.test/${secret:KEY}?key=${secret:KEY}&version=20250618",
	} {
		rawURL := stripMarkers(expected)
		if actual := markSpans(rawURL, FindInURL(rawURL)); actual != expected {
			t.Errorf("FindInURL marks %s, expected %s", actual, expected)
		}
	}
}

func TestRedactURL(t *testing.T) {
	t.Parallel()
	const expected = "https://me:...@a.test/s/.../mcp?..."
	if actual := RedactURL("https://me:hush@a.test/s/Zk9x2Lq7Pw4Rt8Vb3Nm6/mcp?x=y"); actual != expected {
		t.Errorf("RedactURL returns %s, expected %s", actual, expected)
	}
}

func TestRandomKeysAreFoundWithoutName(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for _, alphabet := range []string{
		letters + digits, letters + digits + "-_", letters + digits + "+/", hexDigits[:16],
	} {
		missCount := 0
		for range 1000 {
			key := make([]byte, 32)
			for i := range key {
				key[i] = alphabet[random.IntN(len(alphabet))]
			}
			if !IsCredential("", string(key)) {
				missCount++
			}
		}
		if missCount > 10 {
			t.Errorf("%d of 1000 keys over %q are not found", missCount, alphabet)
		}
	}
}

// Spans are ordered, disjoint and in range, and a named credential is covered whatever surrounds it.
func FuzzFind(f *testing.F) {
	for _, row := range namedValues {
		f.Add(row[0], stripMarkers(row[1]))
	}
	f.Fuzz(func(t *testing.T, name, value string) {
		for _, spans := range [][]Span{FindCredentials(name, value), FindInURL(value)} {
			offset := 0
			for _, span := range spans {
				if span.Start < offset || span.End <= span.Start || span.End > len(value) {
					t.Fatalf("invalid spans %v in %q", spans, value)
				}
				offset = span.End
			}
		}
		const credential = "!hush!"
		password := credential + value
		redacted := ReplaceSpans(password, FindCredentials("PASSWORD", password), redactSpan)
		if strings.HasPrefix(redacted, credential) {
			t.Fatalf("Redact returns %q", redacted)
		}
	})
}
